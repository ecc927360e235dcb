import { InputError } from '../../core/errors.js';
import { Random } from '../../core/random.js';
import { psPerByte } from '../../core/units.js';
import type { ComputeProfile } from '../../fabric/hosts/compute.js';
import { ACTIVATION_BYTES, Roofline } from '../../workload/models/roofline.js';
import type { Transformer } from '../../workload/models/transformer.js';
import { cachedElementsOf, expertLayersOf, weightsOf } from '../../workload/models/transformer.js';
import { bytesOf, computeOnlyPs, footprintOf } from '../../workload/training/estimate.js';
import { needChance } from '../../workload/training/experts.js';
import type { TrainingSettings } from '../../workload/training/settings.js';
import { tokensOf } from '../../workload/training/settings.js';
import { GIB } from '../training/job.js';
import type { TrainingJob } from '../training/settle.js';
import { settle } from '../training/settle.js';

/** What a layout is chosen for. */
export interface Machine {
  readonly ranks: number;
  readonly domain: number;
  readonly insideGbps: number;
  readonly nicGbps: number;
  readonly profile: ComputeProfile;
}

const MOST = { tp: 16, cp: 32, pp: 128 };
/** Shorter pieces of a sequence leave attention kernels too little to do. */
const LEAST_CONTEXT_TOKENS = 2048;
/** For ranking layouts before any is simulated: the share of traffic that can overlap which is taken not to. */
const UNHIDDEN_SHARE = 0.25;
/** So many times the layouts that are wanted get a closer look. */
const SHORTLIST = 3;

function divisorsOf(number: number, most: number): number[] {
  return Array.from({ length: Math.min(number, most) }, (_, index) => index + 1).filter((divisor) => number % divisor === 0);
}

/** Computation, and each kind of traffic at its link's full rate. It only picks what to simulate. */
function roughStepPs(settings: TrainingSettings, roofline: Roofline, { domain, insideGbps, nicGbps }: Machine): number {
  const { model, tp, cp, pp, dp, ep, microBatches, virtualStages, schedule, zero, recompute } = settings;
  const timePs = (bytes: number, ways: number, span: number): number => bytes * (1 - 1 / ways) * psPerByte(span <= domain ? insideGbps : nicGbps);
  const [tokens, passes] = [tokensOf(settings), ((recompute === 'full' ? 3 : 2) * microBatches) / pp];
  const streamBytes = ACTIVATION_BYTES * tokens * model.hidden;
  const domains = Math.ceil(ep / domain);
  const copies = model.experts ? (domains > 1 ? domains * needChance(model.experts, 1 / domains) : model.experts.perToken) : 0;
  const expertPs = timePs((2 * passes * expertLayersOf(model) * copies * streamBytes) / tp, domains > 1 ? domains : ep, ep);
  const { total, active } = weightsOf(model);
  const heldBytes = (ACTIVATION_BYTES * (active / tp + (total - active) / (ep > 1 ? ep : tp))) / pp;
  const hiddenPs = [
    timePs(5 * passes * model.layers * streamBytes, tp, tp),
    timePs(2 * passes * model.layers * ACTIVATION_BYTES * cp * tokens * cachedElementsOf(model, tp), cp, tp * cp),
    timePs((2 * microBatches * virtualStages * streamBytes) / tp, pp, tp * cp * dp * pp),
    timePs(heldBytes * [2, 2, 1 + microBatches, 3 * microBatches][zero], cp * dp, tp * cp * dp),
    schedule === 'dualpipe' ? expertPs : 0,
  ];
  const computePs = computeOnlyPs(settings, roofline);
  const exposedPs = hiddenPs.reduce((sum, own) => sum + Math.max(UNHIDDEN_SHARE * own, own - computePs / 2), 0);
  return computePs + exposedPs + (schedule === 'dualpipe' ? 0 : expertPs);
}

function* arrangementsOf(job: TrainingJob, { heads, layers, experts }: Transformer, { ranks }: Machine): Generator<TrainingJob> {
  const sequence = job.sequence ?? 0;
  for (const tp of job.tp ? [job.tp] : divisorsOf(heads, MOST.tp)) {
    for (const cp of job.cp ? [job.cp] : divisorsOf(sequence, Math.max(1, Math.min(MOST.cp, sequence / LEAST_CONTEXT_TOKENS)))) {
      for (const pp of job.pp ? [job.pp] : divisorsOf(ranks, Math.min(MOST.pp, layers))) {
        for (const ep of job.ep ? [job.ep] : divisorsOf(experts?.count ?? 1, ranks)) {
          const schedules = pp === 1 ? ['1f1b' as const] : ['interleaved' as const, ...(ep > 1 ? ['dualpipe' as const] : [])];
          for (const schedule of job.schedule ? [job.schedule] : schedules) yield { ...job, tp, cp, pp, ep, schedule };
        }
      }
    }
  }
}

interface Option {
  readonly job: TrainingJob;
  readonly roughPs: number;
}

/** The most promising layouts that fit in memory, best first. Only the keys that `job` leaves out are searched. */
export function promisingLayouts(job: TrainingJob, model: Transformer, machine: Machine, count: number): TrainingJob[] {
  const roofline = new Roofline(machine.profile, job.precision);
  let [leastBytes, firstError] = [Infinity, undefined as InputError | undefined];
  const settled = (tried: TrainingJob): TrainingSettings | undefined => {
    try {
      return settle(tried, model, machine.ranks, roofline, new Random(0));
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      firstError ??= error;
      return undefined;
    }
  };
  /** With the least sharding and recomputation that fit. */
  const fitted = (arranged: TrainingJob): Option[] => {
    const first = settled(arranged);
    if (first === undefined) return [];
    const virtualStages = first.schedule === 'interleaved' ? first.virtualStages : undefined;
    for (const recompute of job.recompute ? [job.recompute] : (['none', 'selective', 'full'] as const)) {
      for (const zero of job.zero === undefined && first.pp === 1 ? [1, 3] : [first.zero]) {
        const settings = { ...first, recompute, zero };
        const bytes = bytesOf(footprintOf(settings, roofline));
        leastBytes = Math.min(leastBytes, bytes);
        if (bytes <= machine.profile.memoryGB * GIB)
          return [{ job: { ...arranged, virtualStages, recompute, zero }, roughPs: roughStepPs(settings, roofline, machine) }];
      }
    }
    return [];
  };
  const ranked = (options: Option[]): Option[] => options.sort((left, right) => left.roughPs - right.roughPs);
  const shortlist = ranked([...arrangementsOf(job, model, machine)].flatMap(fitted)).slice(0, SHORTLIST * count);
  const withBestBatch = (option: Option): Option =>
    ranked([option, ...(job.microBatch ? [] : [2, 4, 8]).flatMap((microBatch) => fitted({ ...option.job, microBatch }))])[0];
  if (shortlist.length > 0) return ranked(shortlist.map(withBestBatch)).slice(0, count).map((option) => option.job);
  if (leastBytes === Infinity) throw firstError ?? new InputError('no layout can be made.');
  throw new InputError(`no layout of ${model.name} fits: the smallest needs about ${(leastBytes / GIB).toFixed(0)} GiB on an accelerator, which has ${machine.profile.memoryGB}.`);
}
