import type { ScaleUpChoice } from '../scenario/scale-up-schema.js';
import type { ListedLink } from '../topology/shapes/link-list.js';

/** The network of a topology file, in the terms of a listed graph. */
export interface ListedNetwork {
  /** By endpoint: the file's name for it. */
  readonly hostNames: readonly string[];
  readonly links: readonly ListedLink[];
  /** By ns-3's id of a node: its endpoint, or -1 for a switch. */
  readonly endpointOfNode?: Int32Array;
  /** By endpoint, where the file names servers. */
  readonly servers?: readonly (string | undefined)[];
  /** What the file has inside its servers. */
  readonly scaleUp?: ScaleUpChoice & { readonly domain: number; readonly links: number; readonly rate: string };
  readonly warnings: readonly string[];
}
