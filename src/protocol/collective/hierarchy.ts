import { COLLECTIVE_OPS, type CollectiveOp, type Domains, type Method } from './collective.js';
import { directStages } from './direct.js';
import { switchStages } from './in-switches.js';
import type { Mover, ScatteringPhases } from './mover.js';
import { blockOf, concatenate, evenBounds, INPUT, inMemberOrder, type Piece, prefixSums, stored } from './piece.js';
import { ringStage } from './ring.js';
import type { CollectiveStage, Edges, StageTask } from './stage.js';
import { treeStage, twinEdges } from './trees.js';

/** The lanes of a hierarchy's phases. The phase across domains may use two. */
export enum HierarchyLane {
  Scatter,
  Gather,
  Across,
  Relay = 4,
}

/** Rail `n` joins the `n`-th members of all domains, so there are as many as the smallest domain has. */
export function listRails(domains: Domains): number[][] {
  const rails = domains.reduce((least, domain) => Math.min(least, domain.length), Infinity);
  return Array.from({ length: rails }, (_, rail) => domains.map((domain) => domain[rail]));
}

/** Scatters the data over the rails inside each domain, works along each rail, and gathers inside the domain again. */
export function hierarchy(domains: Domains, inside: ScatteringPhases, across: ScatteringPhases): ScatteringPhases {
  const rails = listRails(domains);
  const domainOf = (member: number): number => domains.findIndex((domain) => domain.includes(member));
  /** By rail and domain: the members whose blocks travel on that rail. */
  const riders = rails.map((_, rail) =>
    domains.map((domain) => domain.filter((_, place) => place % rails.length === rail)),
  );

  /** Runs `move` in each group, and gives what each member is left with. The others hold nothing. */
  const within = (
    groups: Domains,
    pieces: readonly Piece[],
    move: (own: Piece[], group: number) => Piece[],
  ): Piece[] => {
    const held = pieces.map(({ rank }) => stored(rank, INPUT, 0));
    for (const [group, members] of groups.entries()) {
      for (const [place, piece] of move(
        members.map((member) => pieces[member]),
        group,
      ).entries())
        held[members[place]] = piece;
    }
    return held;
  };
  const scatter = (
    mover: Mover,
    pieces: readonly Piece[],
    bounds = evenBounds(pieces[0].count, rails.length),
  ): Piece[] =>
    within(domains, pieces, (own) => {
      const padded = [...own, own[0]].map((_, place) => bounds[Math.min(place, rails.length)]);
      return inside.reduceScatter(mover.aside(HierarchyLane.Scatter), own, padded);
    });
  const gather = (mover: Mover, pieces: readonly Piece[]): Piece[] =>
    within(domains, pieces, (own) => inside.allGather(mover.aside(HierarchyLane.Gather), own));

  return {
    allReduce: (mover, pieces) =>
      gather(
        mover,
        within(rails, scatter(mover, pieces), (own) => across.allReduce(mover.aside(HierarchyLane.Across), own)),
      ),
    broadcast: (mover, pieces, root) => {
      const [home, bounds] = [domainOf(root), evenBounds(pieces[root].count, rails.length)];
      const spread = within(rails, pieces, (own, rail) => {
        const blocks = own.map((piece) => blockOf(piece, bounds, rail));
        blocks[home] = mover.aside(HierarchyLane.Relay).send(blockOf(pieces[root], bounds, rail), own[home].rank);
        return across.broadcast(mover.aside(HierarchyLane.Across), blocks, home);
      });
      return gather(mover, spread);
    },
    reduce: (mover, pieces, root) => {
      const scattered = scatter(mover, pieces);
      const blocks = rails.map((rail) =>
        across.reduce(
          mover.aside(HierarchyLane.Across),
          rail.map((member) => scattered[member]),
          domainOf(root),
        ),
      );
      return concatenate(blocks.map((block) => mover.aside(HierarchyLane.Relay).send(block, pieces[root].rank)));
    },
    reduceScatter: (mover, pieces, bounds) => {
      const totalOf = (members: number[]): number =>
        members.reduce((sum, member) => sum + bounds[member + 1] - bounds[member], 0);
      const order = riders.flat(2);
      const byRail = pieces.map((piece) => concatenate(order.map((member) => blockOf(piece, bounds, member))));
      const scattered = scatter(mover, byRail, prefixSums(riders.map((rail) => totalOf(rail.flat()))));
      const reduced = within(rails, scattered, (own, rail) =>
        across.reduceScatter(mover.aside(HierarchyLane.Across), own, prefixSums(riders[rail].map(totalOf))),
      );
      return within(riders.flat(), reduced, (own, group) => {
        const shares = prefixSums(
          riders[Math.floor(group / domains.length)][group % domains.length].map((member) => totalOf([member])),
        );
        return own.map(({ rank }, place) =>
          mover.aside(HierarchyLane.Relay).send(blockOf(own[0], shares, place), rank),
        );
      });
    },
    allGather: (mover, pieces) => {
      const boarded = within(riders.flat(), pieces, (own) => [
        concatenate(own.map((piece) => mover.aside(HierarchyLane.Relay).send(piece, own[0].rank))),
      ]);
      const carried = within(rails, boarded, (own) => across.allGather(mover.aside(HierarchyLane.Across), own));
      return inMemberOrder(gather(mover, carried), riders.flat(2), pieces);
    },
  };
}

export function hierarchyStages(
  task: StageTask,
  { algorithm, domains, switchesInside, switchesAcross }: Method,
): CollectiveStage[] {
  const { op, bytes, root } = task;
  const rails = listRails(domains);
  const crowded = domains.filter((members) => members.length > 1);
  const home = domains.findIndex((members) => members.includes(root));
  const inside = (step: CollectiveOp, lane: number): CollectiveStage[] => {
    const own = { ...task, op: step, groups: crowded, lane };
    return crowded.length === 0 ? [] : switchesInside ? switchStages(own) : directStages(own, rails.length);
  };
  const railBytes = bytes / rails.length;
  const across = { ...task, groups: rails, bytes: railBytes, root: home, lane: HierarchyLane.Across };
  const twins = (rail: number): { edges: Edges; lane: number }[] =>
    twinEdges(
      rails[rail].map((member) => [member]),
      COLLECTIVE_OPS[op].hasRoot ? rails[rail][home] : undefined,
    ).map((edges, half) => ({ edges, lane: across.lane + half }));
  const alongRails = (): CollectiveStage[] => {
    if (switchesAcross) return switchStages(across);
    if (algorithm === 'in-network' && !COLLECTIVE_OPS[op].inBlocks)
      return [treeStage(across, rails.length, railBytes / 2, twins)];
    return [
      ringStage(
        across,
        rails.length,
        railBytes,
        (rail) => rails[rail][home],
        (rail) => ({ order: rails[rail], lane: across.lane }),
      ),
    ];
  };
  const heads = domains[home].slice(0, rails.length).filter((head) => head !== root);
  const relay =
    heads.length === 0
      ? []
      : [
          treeStage(task, 1, railBytes, () => [
            { edges: heads.map((head) => [root, head]), lane: HierarchyLane.Relay },
          ]),
        ];
  return [
    ...(op === 'all_gather' ? [] : op === 'broadcast' ? relay : inside('reduce_scatter', HierarchyLane.Scatter)),
    ...(domains.length > 1 ? alongRails() : []),
    ...(op === 'reduce_scatter' ? [] : op === 'reduce' ? relay : inside('all_gather', HierarchyLane.Gather)),
  ];
}
