import { writeFileSync } from 'node:fs';
import { fitMeasurements } from '../dist/index.js';

writeFileSync(
  'src/fabric/hosts/fitted.json',
  `${JSON.stringify(await fitMeasurements('reference/hardware'), undefined, 2)}\n`,
);
