import { formatCount } from '../../../core/format.js';
import type { MapPanel, Patch } from '../../../report/model/charts/chart.js';
import { CHARACTER_WIDTH, shortened } from '../plots/drawing.js';

const [BOX_HEIGHT, LAYER_GAP, INSIDE_HEIGHT, STRIP_HEIGHT, STRIP_PITCH] = [16, 76, 8, 14, 19];

/** Something that stands for links: a line between two groups, a group with links inside it, or a strip's cell. */
export interface Shape {
  patch: Patch;
  name: string;
  path: string;
  isLine: boolean;
  centre: [x: number, y: number];
}

interface Label {
  text: string;
  x: number;
  y: number;
  isMuted?: boolean;
}

interface MapGeometry {
  height: number;
  lineWidth: number;
  shapes: Shape[];
  boxes: { path: string; name: string; number?: Label }[];
  labels: Label[];
}

function boxPath(x: number, y: number, width: number, height: number): string {
  return `M${x.toFixed(1)},${y}h${width.toFixed(1)}v${height}h${(-width).toFixed(1)}z`;
}

/** Such as `0–15`, of `leaf0 to leaf15`; and, for a narrower box, `0…`. */
function abbreviateLabel(label: string): string[] {
  const ends = label.split(' to ').map((end) => /^[a-z-]+(\d+)$/.exec(end)?.[1]);
  return ends.includes(undefined) ? [label, label] : [ends.join('–'), `${ends[0]}…`];
}

function layOutStrips(
  { strips }: MapPanel,
  width: number,
  top: number,
): Pick<MapGeometry, 'shapes' | 'labels' | 'height'> {
  const namesWidth = Math.max(0, ...strips.map(({ name }) => name.length)) * CHARACTER_WIDTH + 10;
  const isWide = namesWidth <= width / 3;
  const left = isWide ? namesWidth : 0;
  const pitch = STRIP_PITCH + (isWide ? 0 : 16);
  const topOf = (row: number): number => top + (row + 1) * pitch - STRIP_HEIGHT;
  const shapes = strips.flatMap(({ name, cells }, row) =>
    cells.map((patch, place): Shape => {
      const each = (width - left) / cells.length;
      const [x, y] = [left + place * each, topOf(row)];
      const path = boxPath(x, y, each - (each > 8 ? 1 : 0.5), STRIP_HEIGHT);
      return { patch, name, path, isLine: false, centre: [x + each / 2, y + STRIP_HEIGHT / 2] };
    }),
  );
  const labels = strips.map(({ name }, row) => ({
    text: name,
    x: 0,
    y: topOf(row) + (isWide ? STRIP_HEIGHT / 2 : -9),
    isMuted: true,
  }));
  return { shapes, labels, height: top + strips.length * pitch + 2 };
}

/** Layers from the hosts up, with arcs for links inside a layer; and below them the strips. */
export function layOutMap(panel: MapPanel, width: number): MapGeometry {
  const { layers, groups, bundles } = panel;
  const left = Math.min(
    width / 4,
    Math.max(...layers.map(({ name, nodes }) => Math.max(name.length, formatCount(nodes).length))) * CHARACTER_WIDTH +
      10,
  );
  const arcs = bundles.filter(({ from, to }) => from !== to && groups[from].layer === groups[to].layer);
  const arcHeightOf = (layer: number): number =>
    layer === layers.length - 1 ? Math.min(190, width / 3.5) : LAYER_GAP - 16;
  const hasTopArcs = arcs.some(({ from }) => groups[from].layer === layers.length - 1);
  const top = Math.round(INSIDE_HEIGHT + 2 + (hasTopArcs ? arcHeightOf(layers.length - 1) : 0));
  const hasInsides = bundles.some(({ from, to }) => from === to);
  const topOf = (layer: number): number => top + (layers.length - 1 - layer) * (LAYER_GAP + BOX_HEIGHT);
  const places = groups.map(({ layer }, index) => {
    const pitch = (width - left) / groups.filter((group) => group.layer === layer).length;
    const x = left + pitch * (index - groups.findIndex((group) => group.layer === layer) + 0.5);
    const boxWidth = Math.min(90, pitch - 4);
    return { x, y: topOf(layer), boxWidth, path: boxPath(x - boxWidth / 2, topOf(layer), boxWidth, BOX_HEIGHT) };
  });
  const lines = bundles.map(({ from, to, ...patch }): Shape => {
    const [upper, lower] = [places[from], places[to]].sort((one, other) => one.y - other.y);
    const [middle, start] = [(upper.x + lower.x) / 2, `M${lower.x.toFixed(1)},${lower.y}`];
    if (from === to)
      return {
        patch,
        name: `inside ${groups[from].label}`,
        isLine: false,
        path: boxPath(middle - upper.boxWidth / 2, upper.y - INSIDE_HEIGHT, upper.boxWidth, INSIDE_HEIGHT - 1),
        centre: [middle, upper.y - 4],
      };
    const line = { patch, name: `${groups[from].label} ↔ ${groups[to].label}`, isLine: true };
    if (upper.y < lower.y)
      return {
        ...line,
        path: `${start}L${upper.x.toFixed(1)},${upper.y + BOX_HEIGHT}`,
        centre: [middle, (upper.y + BOX_HEIGHT + lower.y) / 2],
      };
    const rise = 8 + ((arcHeightOf(groups[from].layer) - 8) * Math.abs(upper.x - lower.x)) / (width - left);
    const foot = upper.y - (hasInsides ? INSIDE_HEIGHT : 0);
    return {
      ...line,
      path: `M${lower.x.toFixed(1)},${foot}Q${middle.toFixed(1)},${(foot - 2 * rise).toFixed(1)} ${upper.x.toFixed(1)},${foot}`,
      centre: [middle, foot - rise],
    };
  });
  const fits = (layer: number, form: number): boolean =>
    groups.every(
      (group, index) =>
        group.layer !== layer || abbreviateLabel(group.label)[form].length * 6.2 + 2 <= places[index].boxWidth,
    );
  const boxes = groups.map(({ label, layer }, index) => {
    const { x, y, path } = places[index];
    const text = abbreviateLabel(label).find((_, form) => fits(layer, form));
    return {
      path,
      name: label,
      number: text ? { text, x, y: y + BOX_HEIGHT / 2 } : undefined,
    };
  });
  const names = layers.flatMap(({ name, nodes }, layer) => [
    { text: shortened(name, (left - 9) / CHARACTER_WIDTH), x: 0, y: topOf(layer) + 1 },
    { text: formatCount(nodes), x: 0, y: topOf(layer) + 15, isMuted: true },
  ]);
  const strips = layOutStrips(panel, width, topOf(0) + BOX_HEIGHT + 14);
  const crowding = (bundles.length + 2 * arcs.length) / width;
  const lineWidth = crowding < 0.1 ? 2.5 : crowding < 0.6 ? 1.5 : 1;
  return {
    height: strips.height,
    lineWidth,
    boxes,
    shapes: [...lines, ...strips.shapes],
    labels: [...names, ...strips.labels],
  };
}
