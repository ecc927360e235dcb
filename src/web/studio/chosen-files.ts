// Files come from a dialog or from a drop, singly or as whole folders.
import { InputError } from '../../core/errors.js';
import { formatCount } from '../../core/format.js';
import type { Files } from './engine/messages.js';

const MOST_FILES = 20_000;

export function chosenFiles(files: Iterable<File>): Files {
  return new Map([...files].map((file) => [file.webkitRelativePath || file.name, file]));
}

async function collect(entry: FileSystemEntry, files: Map<string, File>): Promise<void> {
  if (files.size >= MOST_FILES) throw new InputError(`expected at most ${formatCount(MOST_FILES)} files.`);
  if (entry.isFile) {
    const file = await new Promise<File>((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject));
    files.set(entry.fullPath.slice(1), file);
    return;
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  // A folder is listed a hundred or so at a time.
  const next = (): Promise<FileSystemEntry[]> => new Promise((resolve, reject) => reader.readEntries(resolve, reject));
  for (let batch = await next(); batch.length > 0; batch = await next()) {
    for (const child of batch) await collect(child, files);
  }
}

export async function droppedFiles({ items, files }: DataTransfer): Promise<Files> {
  const entries = [...items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  if (!entries.some(({ isDirectory }) => isDirectory)) return chosenFiles(files);
  const found = new Map<string, File>();
  for (const entry of entries) await collect(entry, found);
  return found;
}
