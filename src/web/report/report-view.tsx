import type { JSX } from 'preact';
import { useRef } from 'preact/hooks';
import { type Lead, NOTICE_WORDS, type Report } from '../../report/model/parts.js';
import { BlockView } from './block-view.js';
import { FigureView } from './figure-view.js';
import { Swatch } from './legend.js';
import type { PickLink } from './map/map-view.js';
import { ReproductionView } from './reproduction-view.js';
import './report.css';

const REPRODUCE = 'Reproduce it';
/** A line must not break between a number and its unit. */
const QUANTITY = /(\d[\d.,]{0,15} (?:[num]?s|[kMGT]i?B(?:\/s)?|[MGT]b\/s)\b)/;

function Answer({ kind, title, answer, notices, keyFigures }: Lead): JSX.Element {
  const [first, ...others] = answer.replaceAll(' ± ', '\u00a0±\u00a0').split(/(?<=\.) /);
  return (
    <>
      <p class="kind">fabriclab · {kind}</p>
      <h1>{title}</h1>
      <p class="answer">
        {first.split(QUANTITY).map((part, place) => (place % 2 === 1 ? <span key={place}>{part}</span> : part))}
      </p>
      {others.length > 0 && <p class="answer-rest">{others.join(' ')}</p>}
      {notices.map(({ level, text }) => (
        <p key={text} class={`notice ${level}`}>
          <strong>{NOTICE_WORDS[level]}</strong> {text}
        </p>
      ))}
      {keyFigures.length > 0 && (
        <dl class="key-figures">
          {keyFigures.map(({ label, value, detail }) => (
            <div key={label}>
              <dt>{label}</dt>
              <dd class="value">{value}</dd>
              {detail && <dd class="detail">{detail}</dd>}
            </div>
          ))}
        </dl>
      )}
    </>
  );
}

function Why({ reasons }: Pick<Lead, 'reasons'>): JSX.Element {
  // The likeliest limits come first, and with many fabrics the rest would bury the charts.
  const most = reasons.length > 3 ? 2 : Infinity;
  return (
    <>
      <h2>Why</h2>
      <div class="reasons">
        {reasons.map(({ title, style, items }) => (
          <div key={title}>
            {title && (
              <h3>
                {style !== undefined && <Swatch style={style} shape="point" />} {title}
              </h3>
            )}
            <BlockView block={{ kind: 'bullets', title: '', items: items.slice(0, most) }} />
            {items.length > most && (
              <details>
                <summary>{items.length - most} more</summary>
                <BlockView block={{ kind: 'bullets', title: '', items: items.slice(most) }} />
              </details>
            )}
          </div>
        ))}
      </div>
    </>
  );
}

/** With `onPickLink`, links on the map and in its table can be picked. */
export function ReportView({ report, onPickLink }: { report: Report; onPickLink?: PickLink }): JSX.Element {
  const { leadFigure, reasons, sections, reproductions } = report;
  const article = useRef<HTMLElement>(null);
  const titles = [...sections.map(({ title }) => title), ...(reproductions.length > 0 ? [REPRODUCE] : [])];
  // Not by links to fragments: the studio keeps its scenario in the address's.
  const goTo = (place: number): void => {
    const target = article.current?.querySelectorAll<HTMLElement>(':scope > section')[place];
    target?.scrollIntoView();
    target?.focus({ preventScroll: true });
  };
  return (
    <article class="report" ref={article}>
      <header class="card lead">
        <Answer {...report} />
        {leadFigure && <FigureView figure={leadFigure} />}
        {reasons.length > 0 && <Why reasons={reasons} />}
      </header>
      <nav aria-label="Sections of the report">
        {titles.map((title, place) => (
          <button type="button" key={title} onClick={() => goTo(place)}>
            {title}
          </button>
        ))}
      </nav>
      {sections.map(({ title, figures, blocks }) => (
        <section class="card" key={title} aria-label={title} tabIndex={-1}>
          <h2>{title}</h2>
          {figures.length > 0 && (
            <div class="figures">
              {figures.map((figure) => (
                <FigureView key={figure.title} figure={figure} onPickLink={onPickLink} />
              ))}
            </div>
          )}
          {blocks.map((block, place) => (
            <BlockView key={place} block={block} />
          ))}
        </section>
      ))}
      {reproductions.length > 0 && (
        <section class="card" aria-label={REPRODUCE} tabIndex={-1}>
          <h2>{REPRODUCE}</h2>
          {reproductions.map((reproduction) => (
            <ReproductionView key={reproduction.title} {...reproduction} />
          ))}
        </section>
      )}
    </article>
  );
}
