/** A file of its own, since the command line's bundle is given it by its launcher. */
export function importModule(url: string): Promise<{ default?: unknown }> {
  return import(/* @vite-ignore */ url);
}
