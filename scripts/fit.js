import { writeFileSync } from 'node:fs';
import { fitMeasurements, fitTraining } from '../dist/fit.js';

// Compute is fitted on top of the bundled host constants, so it is a run of its own.
const [file, constants] =
  process.argv[2] === 'compute'
    ? ['fitted-compute.json', await fitTraining('reference/hardware/training.json')]
    : ['fitted.json', await fitMeasurements('reference/hardware')];
writeFileSync(`src/fabric/hosts/${file}`, `${JSON.stringify(constants, undefined, 2)}\n`);
