import { buildHardware, type Hardware } from '../../build/cluster/hardware.js';
import { resolveDomainSize } from '../../build/cluster/scale-up.js';
import { InputError } from '../../core/errors.js';
import { asList, parseDollars, parseRatio } from '../../core/fields.js';
import { counted, formatCount, formatDollars, formatWatts } from '../../core/format.js';
import { findPreset } from '../../fabric/compose.js';
import { UNIFIED, USUAL_PRESET } from '../../fabric/presets/all.js';
import type { CostResult } from '../../result/cost.js';
import { SCALE_UP_PATH } from '../../scenario/cluster-preset.js';
import type { ScenarioDocument } from '../../scenario/document.js';
import type { PlanChoice } from '../../scenario/plan-schema.js';
import type { Scenario, ScenarioInput } from '../../scenario/schema.js';
import { KEYS_OF_KIND } from '../../scenario/topology-schema.js';
import { measureOversubscription } from '../../topology/topology.js';
import { countEquipment } from '../cost/inventory.js';
import { priceInventory } from '../cost/pricing.js';
import { withVariant } from '../variants.js';

/** What tells one candidate's networks from another's. */
export interface Design {
  fabric: string;
  /** Such as `3 tiers`; and such as `1:1, 4:1`, from the leaves up. */
  tiers: string;
  oversubscription: string;
  scaleUp: string;
}

/** Networks that can be built, and that the plan allows. */
export interface CandidateNetwork {
  readonly design: Design;
  readonly document: ScenarioDocument;
  readonly cost: CostResult;
}

export interface Rejection {
  design: string;
  reason: string;
}

const USUAL_FABRICS = ['uec', 'roce', 'infiniband', 'jericho3'];
const USUAL_RATIOS = [1, 2, 4];
const MOST_CANDIDATES = 1000;
const LOCK_INS = ['none', 'partial', 'any'];
const ORIGIN = 'the plan';

export function designText({ fabric, tiers, oversubscription, scaleUp }: Design): string {
  return [fabric, tiers, oversubscription, scaleUp].filter(Boolean).join(', ');
}

function presetName(fabric: Scenario['fabric'] | NonNullable<Scenario['cluster']['scaleUp']>['fabric']): string {
  return typeof fabric === 'string' ? fabric : (fabric.preset ?? USUAL_PRESET);
}

function lockInFault(preset: string, { lockIn }: PlanChoice): string | undefined {
  if (preset === UNIFIED) return undefined;
  const { switches, nics } = findPreset(preset).lockIn;
  const parts = [switches && `switches from ${switches}`, nics && `NICs from ${nics}`].filter(Boolean);
  return parts.length > LOCK_INS.indexOf(lockIn)
    ? `${preset} needs ${parts.join(' and ')}, and lockIn is ${lockIn}`
    : undefined;
}

function budgetFault(
  { networkDollars, totalDollars, totalWatts }: CostResult,
  { budget, totalBudget, mostWatts }: PlanChoice,
): string | undefined {
  if (budget !== undefined && networkDollars > parseDollars(budget))
    return `its networks cost ${formatDollars(networkDollars)}, which is over the budget`;
  if (totalBudget !== undefined && totalDollars > parseDollars(totalBudget))
    return `it costs ${formatDollars(totalDollars)}, which is over totalBudget`;
  return totalWatts > (mostWatts ?? Infinity)
    ? `it draws ${formatWatts(totalWatts)}, which is over mostWatts`
    : undefined;
}

function scaleUpText({ cluster }: Scenario, design: Hardware['scaleUp']): string {
  return cluster.scaleUp ? `${presetName(cluster.scaleUp.fabric)} x ${resolveDomainSize(cluster, design)}` : '';
}

function ratiosText(ratios: readonly number[]): string {
  return ratios.map((ratio) => `${Number(ratio.toPrecision(3))}:1`).join(' then ');
}

function describeDesign(fabric: string, { scenario, built, scaleUp }: Hardware): Design {
  const tiers = built.shape?.tiers.length;
  const given = asList(scenario.topology.oversubscription).map(parseRatio);
  const ratios =
    built.isBrought || !tiers
      ? [measureOversubscription(built.topology)]
      : given.slice(0, 1 + given.findLastIndex((ratio) => ratio !== 1) || 1);
  return {
    fabric,
    oversubscription: ratiosText(ratios),
    scaleUp: scaleUpText(scenario, scaleUp),
    tiers: built.isBrought || !tiers ? built.kind : counted(tiers, 'tier'),
  };
}

/** Each change to the topology that is to be tried. */
function listTopologyChanges(document: ScenarioDocument, plan: PlanChoice): Partial<Scenario['topology']>[] {
  const given = (document.data as ScenarioInput).topology ?? {};
  const { topology, cluster } = document.check();
  const [hasTiers, hasRatios] = (['tiers', 'oversubscription'] as const).map((key) => {
    if (plan[key] !== undefined && !KEYS_OF_KIND[topology.kind].includes(key))
      throw new InputError(`a ${topology.kind} topology has none.`, ['plan', key]);
    return KEYS_OF_KIND[topology.kind].includes(key);
  });
  const plain = document
    .with(['cluster'], { accelerators: cluster.accelerators }, ORIGIN)
    .with(['fabric'], USUAL_PRESET, ORIGIN);
  const fewest = hasTiers && plan.tiers === undefined ? buildHardware(plain).built.shape?.tiers.length : undefined;
  const isOpen = fewest !== undefined && fewest > 2 && given.tiers === undefined && given.radix === undefined;
  return (plan.tiers ?? (isOpen ? [fewest, fewest - 1] : [fewest])).flatMap((tiers) => {
    const belowTop = (ratio: number): number[] => [...new Array(Math.max(0, (tiers ?? 2) - 2)).fill(1), ratio];
    const usual =
      given.oversubscription === undefined && hasRatios && tiers !== 1
        ? USUAL_RATIOS.map(belowTop)
        : [topology.oversubscription];
    return (plan.oversubscription ?? usual).map((oversubscription) => ({ tiers, oversubscription }));
  });
}

/** With `tiers` alone a tree takes the smallest switch that serves, so the usual one is tried first. */
function built(document: ScenarioDocument, shape: Partial<Scenario['topology']>): [ScenarioDocument, Hardware] {
  const given = (document.data as ScenarioInput).topology ?? {};
  const shaped = document.with(['topology'], { ...given, ...shape }, ORIGIN);
  for (const radix of shape.tiers === undefined || given.radix !== undefined ? [] : [64, 128, 256, 512]) {
    const tried = shaped.with(['topology', 'radix'], radix, ORIGIN);
    try {
      return [tried, buildHardware(tried)];
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
    }
  }
  return [shaped, buildHardware(shaped)];
}

function withScaleUps(document: ScenarioDocument, { scaleUp: options }: PlanChoice): ScenarioDocument[] {
  return (options ?? [undefined]).map((option, index) => {
    if (typeof option !== 'number') return option ? document.with(SCALE_UP_PATH, option, ORIGIN) : document;
    if (document.check().cluster.scaleUp === undefined)
      throw new InputError('the cluster has no scaleUp whose domain this could be.', ['plan', 'scaleUp', index]);
    return document.with([...SCALE_UP_PATH, 'domain'], option, ORIGIN);
  });
}

/** Builds and prices every network of the plan. `onEach` is awaited between them. */
export async function buildCandidates(
  document: ScenarioDocument,
  plan: PlanChoice,
  warn: ((message: string) => void) | undefined,
  onEach: () => Promise<void>,
): Promise<{ candidates: CandidateNetwork[]; rejections: Rejection[] }> {
  const { fabrics = [...new Set([presetName(document.check().fabric), ...USUAL_FABRICS])] } = plan;
  const [shapes, bases] = [listTopologyChanges(document, plan), withScaleUps(document, plan)];
  const count = fabrics.length * shapes.length * bases.length;
  if (count > MOST_CANDIDATES)
    throw new InputError(`this makes ${formatCount(count)} candidates; the limit is ${formatCount(MOST_CANDIDATES)}.`, [
      'plan',
    ]);
  const [candidates, rejections] = [new Map<string, CandidateNetwork>(), new Map<string, string>()];
  for (const [base, fabric] of bases.flatMap((own) => fabrics.map((name) => [own, name] as const))) {
    const variant = withVariant(base, fabric, warn);
    const { fabric: outer, cluster, prices } = variant.check();
    // The scale-up links that come with the accelerator are no choice of the plan's.
    const isChosen = plan.scaleUp !== undefined || fabric.includes('+');
    const locked = [outer, ...(isChosen && cluster.scaleUp ? [cluster.scaleUp.fabric] : [])]
      .map(presetName)
      .find((preset) => lockInFault(preset, plan));
    if (locked !== undefined) rejections.set(locked, lockInFault(locked, plan) as string);
    for (const shape of locked === undefined ? shapes : []) {
      await onEach();
      try {
        const [shaped, hardware] = built(variant, shape);
        const design = describeDesign(fabric, hardware);
        const cost = priceInventory(countEquipment(hardware), prices);
        const fault = budgetFault(cost, plan);
        if (fault === undefined)
          candidates.set(JSON.stringify([design, cluster.scaleUp]), { design, document: shaped, cost });
        else rejections.set(designText(design), fault);
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        const ratios = ratiosText(asList(shape.oversubscription ?? 1).map(parseRatio));
        const design = {
          fabric,
          tiers: shape.tiers ? counted(shape.tiers, 'tier') : '',
          oversubscription: ratios,
          scaleUp: scaleUpText(variant.check(), undefined),
        };
        rejections.set(designText(design), error.message.replace(/\.$/, ''));
      }
    }
  }
  return {
    candidates: [...candidates.values()],
    rejections: [...rejections].map(([design, reason]) => ({ design, reason })),
  };
}
