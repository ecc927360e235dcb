import { InputError } from '../core/errors.js';
import { expectedOneOf } from '../core/suggest.js';
import {
  type FabricDescription,
  type FabricOverrides,
  type Setting,
  usesNscc,
  usesReceiverCredit,
} from './description.js';
import { entriesOf, type Preset, Sourced } from './preset.js';
import { PRESETS } from './presets/all.js';

type Tree = { [key: string]: Tree | Setting | undefined };

export function findPreset(name: string): Preset {
  const preset = PRESETS.get(name);
  if (preset === undefined) throw new InputError(expectedOneOf(name, [...PRESETS.keys()]), ['fabric']);
  return preset;
}

/** The preset's values, with those of the first layer that has one laid over them. */
function overlay(values: object, layers: readonly (Tree | undefined)[]): Tree {
  const entries = Object.entries(values).map(([key, value]) => {
    const given = layers.map((layer) => layer?.[key]);
    if (value instanceof Sourced) return [key, given.find((setting) => setting !== undefined) ?? value.value];
    return [key, overlay(value, given as (Tree | undefined)[])];
  });
  return Object.fromEntries(entries);
}

/** What a choice brings with it, so that changing one axis is enough. The user's own settings still win. */
function implications(overrides: FabricOverrides): FabricOverrides {
  return {
    ...(overrides.delivery === 'ordered' && { balancer: 'single' }),
    ...(overrides.link === 'pfc' && { switch: { buffer: 'shared', trimming: false } }),
  };
}

function refuseNonsense(fabric: FabricDescription): void {
  const refuse = (path: string[], reason: string): never => {
    throw new InputError(reason, ['fabric', ...path]);
  };
  if (fabric.delivery === 'ordered' && fabric.balancer !== 'single' && fabric.entropyValues > 1) {
    refuse(
      ['balancer'],
      `"${fabric.balancer}" sprays, and ordered delivery takes every reordering for a loss. Set delivery: unordered, or balancer: single.`,
    );
  }
  if (fabric.delivery === 'ordered' && fabric.recovery.fast) {
    refuse(['recovery', 'fast'], 'fast recovery reads selective ACKs, which ordered delivery does not send.');
  }
  if (fabric.link === 'pfc' && fabric.switch.buffer !== 'shared') {
    refuse(['switch', 'buffer'], 'PFC counts bytes by ingress port, which needs buffer: shared.');
  }
  if (fabric.link === 'pfc' && fabric.switch.trimming) {
    refuse(['switch', 'trimming'], 'a link with PFC pauses instead of trimming. Set link: lossy.');
  }
  if (fabric.switch.trimming && !fabric.switch.controlPriority) {
    refuse(['switch', 'controlPriority'], 'trimmed packets need the priority queue to get past the full one.');
  }
}

export function composeFabric(presetName: string, overrides: FabricOverrides): FabricDescription {
  const layers = [overrides, implications(overrides)];
  const fabric = overlay(findPreset(presetName).values, layers) as unknown as FabricDescription;
  refuseNonsense(fabric);
  return fabric;
}

/** Settings, by key or group, that matter only to some fabrics. */
const RELEVANCE: Record<string, (fabric: FabricDescription) => boolean> = {
  entropyValues: (fabric) => fabric.balancer !== 'single',
  'framing.trimmed': (fabric) => fabric.switch.trimming,
  'switch.queue': (fabric) => fabric.switch.buffer === 'per-port',
  'switch.overflowVictim': (fabric) => fabric.switch.buffer === 'per-port',
  'switch.sharedBuffer': (fabric) => fabric.switch.buffer === 'shared',
  'switch.sharedFraction': (fabric) => fabric.switch.buffer === 'shared',
  'switch.controlQueue': (fabric) => fabric.switch.controlPriority,
  'recovery.nackRepeat': (fabric) => fabric.delivery === 'ordered',
  ecn: (fabric) => fabric.ecn.enabled,
  pfc: (fabric) => fabric.link === 'pfc',
  nscc: usesNscc,
  credit: usesReceiverCredit,
  dcqcn: (fabric) => fabric.congestion === 'dcqcn',
};

export function isInUse(fabric: FabricDescription, key: string): boolean {
  return (RELEVANCE[key] ?? RELEVANCE[key.split('.')[0]])?.(fabric) ?? true;
}

export function settingOf(fabric: FabricDescription, key: string): Setting {
  return key.split('.').reduce<unknown>((tree, part) => (tree as Tree)[part], fabric) as Setting;
}

export interface Assumption {
  key: string;
  value: Setting;
  reason: string;
}

/** The preset's assumed values that this fabric still has, and uses. */
export function assumptionsOf(presetName: string, fabric: FabricDescription): Assumption[] {
  return entriesOf(findPreset(presetName).values)
    .filter(
      ([key, { basis, value }]) => basis === 'assumed' && isInUse(fabric, key) && settingOf(fabric, key) === value,
    )
    .map(([key, { value, note }]) => ({ key: `fabric.${key}`, value, reason: note }));
}

/** Keys that were changed from the preset's, though no mechanism of this fabric reads them. */
export function idleOverrides(presetName: string, fabric: FabricDescription): string[] {
  return entriesOf(findPreset(presetName).values)
    .filter(([key, { value }]) => key !== 'ecn.enabled' && !isInUse(fabric, key) && settingOf(fabric, key) !== value)
    .map(([key]) => key);
}
