import type { Preset } from '../preset.js';
import { roce } from './roce.js';
import { uec } from './uec.js';

export const PRESETS: ReadonlyMap<string, Preset> = new Map(Object.entries({ uec, roce }));
