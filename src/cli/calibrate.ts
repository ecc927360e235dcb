import { toJson } from '../core/json.js';
import { calibrate } from '../node/api.js';
import { writeNewFile } from '../node/files.js';
import { calibrationText } from '../report/calibration-text.js';
import { formatYaml } from '../scenario/yaml.js';
import type { CalibrationHints } from '../validation/hardware/calibrate.js';
import { complain, print, warn } from './terminal.js';

interface Options extends CalibrationHints {
  readonly json?: boolean;
  readonly out: string;
  readonly force?: boolean;
}

export async function calibrateCommand(files: string[], { json, out, force, ...hints }: Options): Promise<void> {
  const calibration = await calibrate(files, hints);
  for (const warning of calibration.warnings) warn(warning);
  await writeNewFile(out, `# A host profile, fitted by fabriclab calibrate.\n${formatYaml(calibration.preset)}`, force);
  print(json ? toJson(calibration) : calibrationText(calibration));
  complain(`Wrote ${out}. Use it as cluster.accelerator: { file: ${JSON.stringify(out)} }.`);
}
