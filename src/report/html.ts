import { embeddedJson } from './model/bounds.js';
import { NOTICE_WORDS, type Report } from './model/parts.js';

interface PageCode {
  readonly script: string;
  /** SHA-256, in base 64. No other script may run. */
  readonly scriptHash: string;
  readonly styles: string;
}

function escaped(text: string): string {
  return text.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);
}

function element(tag: string, text: string, className = ''): string {
  return text === '' ? '' : `<${tag}${className && ` class="${className}"`}>${escaped(text)}</${tag}>`;
}

/** What a reader without scripts sees. The script draws the whole report in its place. */
function leadHtml({ kind, title, answer, notices, reasons }: Report): string {
  const lists = reasons.map(
    (list) => `${element('h3', list.title)}<ul>${list.items.map((item) => element('li', item)).join('')}</ul>`,
  );
  return [
    '<article class="report"><header class="card lead">',
    ...[element('p', `fabriclab · ${kind}`, 'kind'), element('h1', title), element('p', answer, 'answer')],
    ...notices.map(({ level, text }) => element('p', `${NOTICE_WORDS[level]} ${text}`, `notice ${level}`)),
    ...lists,
    '<noscript><p class="caption">The charts, the tables and the scenario need scripts, which are all inside this file.</p></noscript>',
    '</header></article>',
  ].join('\n');
}

export function pageHtml(report: Report, { script, scriptHash, styles }: PageCode): string {
  const policy = `default-src 'none'; script-src 'sha256-${scriptHash}'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'`;
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
${element('title', `${report.title} · fabriclab`)}
<link rel="icon" href="data:,">
<style>${styles}</style>
</head>
<body>
<main id="page">${leadHtml(report)}</main>
<script type="application/json" id="report">${embeddedJson(report)}</script>
<script>${script}</script>
</body>
</html>
`;
}
