export function baseName(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1);
}

/** Empty at the top. */
export function parentFolder(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf('/')));
}
