// What is exported here must keep working: see docs/library.md. A part of a result needs no name of its own.
export { InputError } from './core/errors.js';
export type { Plugin } from './fabric/plugin.js';
export { writePerfetto } from './formats/perfetto.js';
export {
  calibrate,
  compare,
  inspect,
  parseScenario,
  plan,
  readScenario,
  run,
  runInDetail,
  type ScenarioSource,
  sweep,
  sweepSizes,
} from './node/api.js';
export type { SweepOptions } from './node/sweep/options.js';
export type { Balancer, PathOutcome } from './protocol/balancer.js';
export type { CongestionController, ConnectionContext, Feedback } from './protocol/congestion.js';
export type { Tracks } from './result/recording.js';
export type { ScenarioDocument } from './scenario/document.js';
export type { Scenario, ScenarioInput } from './scenario/schema.js';
export type { CollectiveSweep, SizeRange } from './study/collective-sweep.js';
export type { CompareOptions, Comparison } from './study/compare.js';
export type { Inspection } from './study/files/inspection.js';
export type { Calibration, CalibrationHints } from './study/hardware/calibrate.js';
export type { Plan } from './study/plan/plan.js';
export type { DetailedRun, Progress, RunOptions, RunResult } from './study/run.js';
export type { SweepTable } from './study/sweep/table.js';
export type { Watch } from './study/tables.js';
