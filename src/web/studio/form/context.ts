import { createContext } from 'preact';
import type { KeyPath } from '../../../core/errors.js';
import type { Problem } from '../../../scenario/document.js';
import type { Change } from '../scenario/edit.js';

export interface Editing {
  readonly problems: readonly Problem[];
  change(...changes: Change[]): void;
  add(key: string, entry: object): void;
}

export const FormContext = createContext(undefined as unknown as Editing);

export function isUnder(path: KeyPath, parent: KeyPath): boolean {
  return parent.every((key, depth) => path[depth] === key);
}
