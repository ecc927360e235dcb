import type { ComponentChildren, JSX } from 'preact';
import type { Block, TableBlock } from '../../report/model/figures/blocks.js';

/** A table with more rows scrolls. */
const MOST_ROWS_IN_VIEW = 60;
/** A cell with more characters may wrap; a single word, with twice as many. */
const LONGEST_UNBROKEN = 36;

interface TableProps extends Omit<TableBlock, 'kind'> {
  /** In place of the first cell's text. */
  firstCell?: (text: string) => ComponentChildren;
}

export function TableView({ head, rows, textColumns, firstCell }: TableProps): JSX.Element {
  const classOf = (column: number, text = ''): string =>
    column >= textColumns
      ? 'figure'
      : text.length > 4 * LONGEST_UNBROKEN
        ? 'prose wide'
        : text.length > (text.includes(' ') ? 1 : 2) * LONGEST_UNBROKEN
          ? 'prose'
          : '';
  const indentOf = (text: string): number => text.length - text.trimStart().length;
  const least = Math.min(...rows.map(([first]) => indentOf(first)));
  return (
    <div class={`table ${rows.length > MOST_ROWS_IN_VIEW ? 'long' : ''}`}>
      <table>
        {head.length > 0 && (
          <thead>
            <tr>
              {head.map((text, column) => (
                <th key={column} scope="col" class={classOf(column)}>
                  {text}
                </th>
              ))}
            </tr>
          </thead>
        )}
        <tbody>
          {rows.map(([first, ...others], row) => (
            <tr key={row}>
              <th scope="row" class={classOf(0, first)} style={{ paddingLeft: `${(indentOf(first) - least) / 2}em` }}>
                {firstCell?.(first) ?? first.trim()}
              </th>
              {others.map((text, column) => (
                <td key={column} class={classOf(column + 1, text)}>
                  {text}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

export function BlockView({ block }: { block: Block }): JSX.Element {
  if (block.kind === 'table') return <TableView {...block} />;
  if (block.kind === 'paragraph') return <p class="text">{block.text}</p>;
  return (
    <>
      {block.title && <h3>{block.title}</h3>}
      <ul>
        {block.items.map((item, place) => (
          <li key={place}>{item}</li>
        ))}
      </ul>
    </>
  );
}
