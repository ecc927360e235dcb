import type { Preset } from '../preset.js';
import { eqds } from './eqds.js';
import { infiniband } from './infiniband.js';
import { roce } from './roce.js';
import { roceMeta } from './roce-meta.js';
import { roceOracle } from './roce-oracle.js';
import { jericho3, siliconOne } from './scheduled.js';
import { slingshot } from './slingshot.js';
import { spectrumX } from './spectrum-x.js';
import { srd } from './srd.js';
import { tomahawk } from './tomahawk.js';
import { tpuOcs } from './tpu-ocs.js';
import { truefabric } from './truefabric.js';
import { uec } from './uec.js';

export const PRESETS: ReadonlyMap<string, Preset> = new Map(
  Object.entries({
    uec,
    roce,
    'roce-oracle': roceOracle,
    'roce-meta': roceMeta,
    infiniband,
    'spectrum-x': spectrumX,
    tomahawk,
    jericho3,
    'silicon-one': siliconOne,
    eqds,
    srd,
    truefabric,
    slingshot,
    'tpu-ocs': tpuOcs,
  }),
);
