import type { JSX } from 'preact';

interface Props<Choice extends string> {
  readonly label: string;
  readonly choices: Readonly<Record<Choice, string>>;
  readonly chosen: Choice;
  readonly onChoose: (choice: Choice) => void;
}

/** A row of buttons, of which one is down. */
export function ButtonRow<Choice extends string>({ label, choices, chosen, onChoose }: Props<Choice>): JSX.Element {
  return (
    <fieldset class="button-row" aria-label={label}>
      {(Object.keys(choices) as Choice[]).map((choice) => (
        <button key={choice} type="button" aria-pressed={choice === chosen} onClick={() => onChoose(choice)}>
          {choices[choice]}
        </button>
      ))}
    </fieldset>
  );
}
