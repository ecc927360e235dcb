import { formatCount } from '../../../core/format.js';
import type { MapPanel, Patch } from '../../../report/model/charts/chart.js';
import { CHARACTER_WIDTH, shortened } from '../plots/drawing.js';

const [BOX_HEIGHT, LAYER_GAP, ARC_HEIGHT, STRIP_HEIGHT, STRIP_PITCH] = [16, 76, 70, 14, 19];
/** In less, a strip's name goes above it. */
const LEAST_WIDE = 460;

/** Something that stands for links: a line between two groups, a group with links inside it, or a strip's cell. */
export interface Shape {
  patch: Patch;
  name: string;
  path: string;
  isLine: boolean;
  centre: [x: number, y: number];
}

export interface Label {
  text: string;
  x: number;
  y: number;
  isMuted?: boolean;
}

export interface MapGeometry {
  height: number;
  lineWidth: number;
  shapes: Shape[];
  boxes: { path: string; name: string; number?: Label }[];
  labels: Label[];
}

function boxPath(x: number, y: number, width: number, height: number): string {
  return `M${x.toFixed(1)},${y}h${width.toFixed(1)}v${height}h${(-width).toFixed(1)}z`;
}

/** Such as `0–15`, of `leaf0 to leaf15`. */
function numbersOf(label: string): string {
  const ends = label.split(' to ').map((end) => /^[a-z-]+(\d+)$/.exec(end)?.[1]);
  return ends.includes(undefined) ? label : ends.join('–');
}

function stripsOf({ strips }: MapPanel, width: number, top: number): Pick<MapGeometry, 'shapes' | 'labels' | 'height'> {
  const isWide = width >= LEAST_WIDE;
  const left = isWide
    ? Math.min(width / 3, Math.max(0, ...strips.map(({ name }) => name.length)) * CHARACTER_WIDTH + 8)
    : 0;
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
export function geometryOf(panel: MapPanel, width: number): MapGeometry {
  const { layers, groups, bundles } = panel;
  const left = Math.min(
    width / 4,
    Math.max(...layers.map(({ name, nodes }) => Math.max(name.length, formatCount(nodes).length))) * CHARACTER_WIDTH +
      10,
  );
  const arcs = bundles.filter(({ from, to }) => from !== to && groups[from].layer === groups[to].layer);
  const top = 10 + (arcs.some(({ from }) => groups[from].layer === layers.length - 1) ? ARC_HEIGHT : 0);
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
        path: boxPath(middle - upper.boxWidth / 2, upper.y - 8, upper.boxWidth, 7),
        centre: [middle, upper.y - 4],
      };
    const line = { patch, name: `${groups[from].label} ↔ ${groups[to].label}`, isLine: true };
    if (upper.y < lower.y)
      return {
        ...line,
        path: `${start}L${upper.x.toFixed(1)},${upper.y + BOX_HEIGHT}`,
        centre: [middle, (upper.y + BOX_HEIGHT + lower.y) / 2],
      };
    const rise = 14 + ((ARC_HEIGHT - 14) * Math.abs(upper.x - lower.x)) / (width - left);
    return {
      ...line,
      path: `${start}Q${middle.toFixed(1)},${(upper.y - 2 * rise).toFixed(1)} ${upper.x.toFixed(1)},${upper.y}`,
      centre: [middle, upper.y - rise],
    };
  });
  const fits = (layer: number): boolean =>
    groups.every(
      (group, index) => group.layer !== layer || numbersOf(group.label).length * 5.8 + 2 <= places[index].boxWidth,
    );
  const boxes = groups.map(({ label, layer }, index) => {
    const { x, y, path } = places[index];
    return {
      path,
      name: label,
      number: fits(layer) ? { text: numbersOf(label), x, y: y + BOX_HEIGHT / 2 } : undefined,
    };
  });
  const names = layers.flatMap(({ name, nodes }, layer) => [
    { text: shortened(name, (left - 9) / CHARACTER_WIDTH), x: 0, y: topOf(layer) + 1 },
    { text: formatCount(nodes), x: 0, y: topOf(layer) + 15, isMuted: true },
  ]);
  const strips = stripsOf(panel, width, topOf(0) + BOX_HEIGHT + 14);
  const lineWidth = bundles.length * 6 < width ? 2.5 : bundles.length * 2 < width ? 1.5 : 1;
  return {
    height: strips.height,
    lineWidth,
    boxes,
    shapes: [...lines, ...strips.shapes],
    labels: [...names, ...strips.labels],
  };
}
