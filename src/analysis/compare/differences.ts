import type { BuiltNetwork } from '../../build/cluster/networks.js';
import type { BuiltTopology } from '../../build/cluster/topology.js';
import { keepsOnePath } from '../../fabric/choices.js';
import { findPreset, getSetting } from '../../fabric/compose.js';
import type { FabricDescription } from '../../fabric/description.js';
import { flattenSettings } from '../../fabric/preset.js';
import { isInUse } from '../../fabric/relevance.js';
import type { Setting } from '../../fabric/sources.js';

/** A fabric at a glance. */
export interface Profile {
  topology: string;
  broughtOwnTopology: boolean;
  link: string;
  paths: string;
  delivery: string;
  congestion: string;
  lockIn: {
    /** The open standard that it follows; null if there is none. */
    standard: string | null;
    /** The one vendor that it needs them from; null if it needs none. */
    switches: string | null;
    nics: string | null;
  };
}

export interface Difference {
  key: string;
  /** For each fabric in turn; null where no mechanism reads the key. */
  values: ({ value: Setting; assumed: boolean } | null)[];
}

function describePathChoice({ scheduler, routing, balancer, entropyValues, queuePairs }: FabricDescription): string {
  if (scheduler.spraying !== 'off') return `scheduled ${scheduler.spraying}`;
  if (routing.adaptive !== 'off') return `adaptive by ${routing.adaptive}, ${routing.scope}`;
  if (!keepsOnePath({ balancer, entropyValues })) return `sprayed, ${balancer}`;
  return queuePairs === 'auto'
    ? 'a fixed path on each link'
    : queuePairs > 1
      ? `${queuePairs} fixed paths`
      : 'one fixed path';
}

type Composed = BuiltNetwork['composed'];

export function buildFabricProfile(
  { preset, own }: Composed,
  built: Pick<BuiltTopology, 'summary' | 'isBrought'>,
): Profile {
  const { link, pfc, linkRetry, delivery, congestion } = own.description;
  const { standard = null, switches = null, nics = null } = findPreset(preset).lockIn;
  const extras = [
    own.description.switch.trimming && 'trimming',
    link === 'pfc' && pfc.edgeOnly && 'edge only',
    linkRetry.enabled && 'retry',
  ];
  return {
    topology: built.summary,
    broughtOwnTopology: built.isBrought,
    link: [link, ...extras.filter(Boolean)].join(', '),
    paths: describePathChoice(own.description),
    delivery,
    congestion,
    lockIn: { standard, switches, nics },
  };
}

/** The settings on which fabrics that both use them disagree. */
export function findDifferences(fabrics: readonly Composed[], prefix = ''): Difference[] {
  const settings = fabrics.map(({ own }) =>
    flattenSettings(own.sourced).map(([key, { basis, value }]) => {
      const chosen = getSetting(own.description, key);
      return [
        key,
        isInUse(own.description, key) ? { value: chosen, assumed: basis === 'assumed' && chosen === value } : null,
      ] as const;
    }),
  );
  const byKey = settings.map((entries) => new Map(entries));
  return settings[0]
    .map(([key]) => ({ key: prefix + key, values: byKey.map((entries) => entries.get(key) ?? null) }))
    .filter(({ values }) => new Set(values.flatMap((entry) => (entry ? String(entry.value) : []))).size > 1);
}
