import { type BuiltScenario, buildScenario } from './build.js';

/** The same workload on the same cluster, with every collective call written out as its sends. */
export function expandAll(built: BuiltScenario): BuiltScenario {
  const { prepared, form, program } = built;
  const hasCalls = program.bundles.length > 0 || built.inferences.length > 0;
  return hasCalls && !form.isExpanded ? buildScenario(prepared, { ...form, isExpanded: true }) : built;
}
