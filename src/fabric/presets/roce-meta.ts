import { assumed, basedOn, published, type ScaleOutPreset } from '../preset.js';
import { roce } from './roce.js';

const META = "Meta's paper at SIGCOMM 2024 and the Llama 3 report, at second hand";

export const roceMeta: ScaleOutPreset = {
  summary: "Meta's RoCE: 16 queue pairs, deep-buffer spines, admission by the receiver, no DCQCN",
  lockIn: roce.lockIn,
  equipment: { ...roce.equipment, spinePort: 'deepBufferPort' },
  classes: roce.classes,
  values: basedOn('roce', roce.values, {
    queuePairs: published(16, META),
    congestion: published('admission', META),
    ecn: { enabled: published(false, META) },
    switch: { spineBuffer: assumed('160ms', '8 GB at 400 Gb/s') },
  }),
};
