import { readdirSync, readFileSync } from 'node:fs';
import { projectPath } from '../support/command.js';

export const PAGES = [
  'README.md',
  ...readdirSync(projectPath('docs'), { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.md'))
    .sort()
    .map((name) => `docs/${name}`),
];

export interface Block {
  readonly language: string;
  readonly text: string;
  /** Such as `README.md:9`. */
  readonly place: string;
  /** Only blank lines part it from the block before. */
  readonly followsAnother: boolean;
}

export interface Page {
  readonly blocks: Block[];
  /** All that is outside the blocks. */
  readonly prose: string;
}

const FENCED = /^( *)```(\S*).*\n((?:.*\n)*?)\1```$/gm;
const CODE_SPAN = /`([^`]+)`/g;

export function parsePage(markdown: string, name: string): Page {
  let lastEnd: number | undefined;
  const blocks = [...markdown.matchAll(FENCED)].map(({ 0: whole, 1: indent, 2: language, 3: body, index }) => {
    const followsAnother = lastEnd !== undefined && markdown.slice(lastEnd, index).trim() === '';
    lastEnd = index + whole.length;
    const place = `${name}:${markdown.slice(0, index).split('\n').length}`;
    return { language, text: body.replace(new RegExp(`^${indent}`, 'gm'), ''), place, followsAnother };
  });
  return { blocks, prose: markdown.replace(FENCED, '') };
}

export function readPage(name: string): Page {
  return parsePage(readFileSync(projectPath(name), 'utf8'), name);
}

export function codeSpansOf({ prose }: Page): string[] {
  return [...prose.matchAll(CODE_SPAN)].map(([, code]) => code.replaceAll('\n', ' '));
}

/** Of links and images, without those to other sites. */
export function targetsOf({ prose }: Page): string[] {
  return [...prose.replace(CODE_SPAN, '').matchAll(/\]\(([^)\s]+)[^)]*\)/g)]
    .map(([, target]) => target)
    .filter((target) => !/^[a-z]+:/.test(target));
}

/** As GitHub makes them from headings. */
export function anchorsOf({ prose }: Page): string[] {
  const names = [...prose.matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .replace(/\]\([^)]*\)/g, '')
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, '')
      .replaceAll(' ', '-'),
  );
  return names.map((name, index) => {
    const repeats = names.slice(0, index).filter((earlier) => earlier === name).length;
    return repeats === 0 ? name : `${name}-${repeats}`;
  });
}
