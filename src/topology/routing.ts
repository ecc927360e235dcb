import { scramble } from '../core/random.js';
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

/** The same connection, entropy and salt always give the same bits, so an engine of any kind finds the same path. */
export function pathHash(connection: number, entropy: number, salt: number): number {
  return scramble(Math.imul(connection, 0x9e3779b1) + Math.imul(entropy ^ salt, 0x85ebca6b));
}

/** Goes up only as far as it must, then down. Each choice among equal ports is by hash. */
export class Router {
  private readonly firstEndpoint: number;
  private readonly endpointsBelow: number;
  private readonly endpointsPerChild: number;
  private readonly linksPerChild: number;
  private readonly firstDownPort: number;
  private readonly firstUpPort: number;
  private readonly upPorts: number;

  /** `portOffset` is added to every port, for an engine that numbers several networks' ports as one. */
  constructor(
    topology: Topology,
    node: number,
    portOffset: number,
    private readonly salt: number,
  ) {
    const { routes, firstPort } = topology;
    const row = (node - topology.endpointCount) * Route.Words;
    this.firstEndpoint = routes[row + Route.FirstEndpoint];
    this.endpointsBelow = routes[row + Route.EndpointsBelow];
    this.endpointsPerChild = routes[row + Route.EndpointsPerChild];
    this.linksPerChild = routes[row + Route.LinksPerChild];
    this.firstDownPort = portOffset + firstPort[node];
    this.firstUpPort = this.firstDownPort + routes[row + Route.DownPorts];
    this.upPorts = portOffset + firstPort[node + 1] - this.firstUpPort;
  }

  portFor(destination: number, connection: number, entropy: number): number {
    const offset = destination - this.firstEndpoint;
    let first = this.firstUpPort;
    let choices = this.upPorts;
    if (offset >= 0 && offset < this.endpointsBelow) {
      choices = this.linksPerChild;
      first = this.firstDownPort + ((offset / this.endpointsPerChild) | 0) * choices;
    }
    return choices === 1 ? first : first + (Math.imul(pathHash(connection, entropy, this.salt) >>> 12, choices) >>> 20);
  }
}
