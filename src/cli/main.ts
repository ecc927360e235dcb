#!/usr/bin/env node
// Runs the bundle of commands from the code that V8 compiled at the build, which spares every run a tenth of a second.
// Under any other Node than the build's, it is compiled as usual.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import { Script } from 'node:vm';
import { importModule } from '../core/import-module.js';

const [sourcePath, codePath] = [
  'commands.js',
  `commands-${process.version}-${process.platform}-${process.arch}.v8`,
].map((name) => fileURLToPath(new URL(name, import.meta.url)));
const cachedData = existsSync(codePath) ? readFileSync(codePath) : undefined;
// The compiled code keeps this name, and is shipped, so it is no path of the machine that built it.
const script = new Script(readFileSync(sourcePath, 'utf8'), { filename: 'fabriclab/dist/commands.js', cachedData });
if (process.env.FABRICLAB_BUILDING) process.on('exit', () => writeFileSync(codePath, script.createCachedData()));
script.runInThisContext()(createRequire(import.meta.url), import.meta.url, importModule);
