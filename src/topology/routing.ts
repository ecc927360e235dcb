import type { Topology } from './topology.js';

/** A switch's whole routing state: the run of endpoints below it, shared evenly among its children. */
export enum Route {
  FirstEndpoint,
  EndpointsBelow,
  EndpointsPerChild,
  LinksPerChild,
  /** Up ports follow the down ports. */
  DownPorts,
  Words,
}

/** All that a switch hashes, in one word: the entropy value, below sixteen bits that stand for the addresses. */
export function pathKeyOf(connection: number, entropy: number): number {
  return (Math.imul(connection, 0x9e3779b1) & 0xffff0000) | entropy;
}

/** Goes up only as far as it must, then down. Each choice among equal ports is by hash. */
export class Router {
  private readonly firstEndpoint: number;
  private readonly endpointsBelow: number;
  private readonly endpointsPerChild: number;
  private readonly linksPerChild: number;
  private readonly downPorts: number;
  private readonly upPorts: number;

  constructor(
    topology: Topology,
    node: number,
    readonly salt: number,
  ) {
    const { routes, firstPort } = topology;
    const row = (node - topology.endpointCount) * Route.Words;
    this.firstEndpoint = routes[row + Route.FirstEndpoint];
    this.endpointsBelow = routes[row + Route.EndpointsBelow];
    this.endpointsPerChild = routes[row + Route.EndpointsPerChild];
    this.linksPerChild = routes[row + Route.LinksPerChild];
    this.downPorts = routes[row + Route.DownPorts];
    this.upPorts = firstPort[node + 1] - firstPort[node] - this.downPorts;
  }

  /** The port's place among the switch's own. */
  portFor(destination: number, pathKey: number): number {
    const offset = destination - this.firstEndpoint;
    let first = this.downPorts;
    let choices = this.upPorts;
    if (offset >>> 0 < this.endpointsBelow) {
      choices = this.linksPerChild;
      first = Math.imul((offset / this.endpointsPerChild) | 0, choices);
    }
    let hash = pathKey ^ this.salt;
    hash = Math.imul(hash ^ (hash >>> 16), 0x21f0aaad);
    hash = Math.imul(hash ^ (hash >>> 15), 0x735a2d97);
    return first + (Math.imul(hash >>> 12, choices) >>> 20);
  }
}
