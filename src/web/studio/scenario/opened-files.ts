import { groupFileIn, parseTracePrefix } from '../../../formats/chakra/names.js';
import type { Files } from '../engine/messages.js';
import { baseName, parentFolder } from '../paths.js';

function ranksIn(files: Files): string[] {
  return [...files.keys()].filter((path) => parseTracePrefix(path) !== undefined);
}

/** Whether one could be the other, with more of its folders known. */
function endAlike(left: string, right: string): boolean {
  return `/${left}`.endsWith(`/${right}`) || `/${right}`.endsWith(`/${left}`);
}

/** New files put out any that could be taken for them, so that two traces never mix. */
export function withFiles(older: Files, newer: Files): Files {
  const identityOf = (path: string): string => parseTracePrefix(path) ?? path;
  const arrivals = [...new Set([...newer.keys()].map(identityOf))];
  const traceFolders = new Set(ranksIn(newer).map(parentFolder));
  const olderTraces = [...new Set(ranksIn(older).map(identityOf))].filter((trace) =>
    traceFolders.has(parentFolder(trace)),
  );
  const isOlderGroups = (path: string): boolean =>
    olderTraces.some(
      (trace) => parentFolder(trace) === parentFolder(path) && groupFileIn([baseName(path)], baseName(trace)),
    );
  const kept = [...older].filter(
    ([path]) => !isOlderGroups(path) && !arrivals.some((arrival) => endAlike(arrival, identityOf(path))),
  );
  return new Map([...kept, ...newer]);
}

/** Whether a scenario is waiting for this file, and so should stay. */
export function isNamedIn(scenarioJson: string, path: string): boolean {
  const named = new Set(scenarioJson.split('"').map((word) => baseName(word.replace(/[./]$/, ''))));
  const prefix = parseTracePrefix(baseName(path));
  const others = prefix === undefined ? [] : [prefix, baseName(parentFolder(path))];
  const isOtherRank = prefix !== undefined && [...named].some((name) => parseTracePrefix(name) === prefix);
  return isOtherRank || [baseName(path), ...others].some((name) => name !== '' && named.has(name));
}
