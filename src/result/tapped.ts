/** A packet of the transport, as it left by a tapped port. `Header` is the protocol's. */
export interface TappedPacket<Header> {
  readonly header: Header;
  readonly connection: number;
  /** The endpoints that it goes between, and the service that carries it. */
  readonly source: number;
  readonly destination: number;
  readonly trafficClass: number;
  /** For data: where it lies in its message, or in the part of that which its queue pair carries. */
  readonly part?: { readonly offset: number; readonly bytes: number; readonly messageBytes: number };
}

/** With neither a packet nor a pause, it is something that only the simulated fabric has. */
export interface TappedFrame<Header = unknown> {
  readonly timePs: number;
  readonly port: number;
  readonly lane: number;
  readonly packet?: TappedPacket<Header>;
  readonly pauses?: boolean;
}
