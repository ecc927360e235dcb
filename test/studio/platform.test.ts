import { expect, test } from 'vitest';
import { browserPlatform } from '../../src/web/studio/engine/platform.js';

function platformWith(...paths) {
  return browserPlatform(new Map(paths.map((path) => [path, new File([`in ${path}`], path)])));
}

test('a path finds the file that has its longest end', async () => {
  const platform = platformWith('config.json', 'large/config.json', 'traces/job.0.et');
  expect((await platform.readText('/models/large/config.json')).text).toBe('in large/config.json');
  expect((await platform.readText('../config.json')).text).toBe('in config.json');
  expect(await platform.lookAt('/data/traces')).toMatchObject({ found: 'folder', folder: 'traces' });
  expect(await (await platform.lookAt('/data/traces/job')).names()).toEqual(['job.0.et']);
  await expect(platform.readText('traces/other.goal')).rejects.toThrow('sees only files that you open');
});

test('one file does not stand for two', async () => {
  const platform = platformWith('config.json');
  await platform.readText('small/config.json');
  await expect(platform.readText('large/config.json')).rejects.toThrow('small/config.json or large/config.json');
});
