import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { save } from '../../report/save.js';
import { chosenFiles } from '../chosen-files.js';
import { EXAMPLES, HEAVY_EXAMPLES } from '../scenario/examples.js';
import type { Studio } from '../use-studio.js';

const THEMES = { system: 'Auto', light: 'Light', dark: 'Dark' };
const THEME_KEY = 'fabriclab-theme';

/** A browser may forbid storage. */
function stored<Value>(use: (storage: Storage) => Value): Value | undefined {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}

function ThemeChoice(): JSX.Element {
  const [theme, setTheme] = useState(() => stored((storage) => storage.getItem(THEME_KEY)) ?? 'system');
  useLayoutEffect(() => {
    if (theme === 'system') delete document.documentElement.dataset.theme;
    else document.documentElement.dataset.theme = theme;
    stored((storage) => storage.setItem(THEME_KEY, theme));
  }, [theme]);
  return (
    <label class="theme">
      <span class="top-label">Theme</span>
      <select value={theme} onChange={(event) => setTheme(event.currentTarget.value)}>
        {Object.entries(THEMES).map(([name, words]) => (
          <option key={name} value={name}>
            {words}
          </option>
        ))}
      </select>
    </label>
  );
}

export function Header({ studio }: { studio: Studio }): JSX.Element {
  const [{ draft }, picker] = [studio, useRef<HTMLInputElement>(null)];
  const isExample = !draft.isEdited && EXAMPLES.some(({ name, text }) => name === draft.name && text === draft.text);
  const pick = (picked: string): void => {
    for (const { name, text } of EXAMPLES) if (name === picked) draft.load(text, name);
    studio.notify(undefined);
  };
  return (
    <header class="top">
      <h1>
        fabriclab <span>studio</span>
      </h1>
      <label class="example">
        <span class="top-label">Example</span>
        <select value={isExample ? draft.name : ''} onChange={(event) => pick(event.currentTarget.value)}>
          {!isExample && <option value="">{draft.isEdited ? `${draft.name} (edited)` : draft.name}</option>}
          {EXAMPLES.map(({ name }) => (
            <option key={name} value={name}>
              {HEAVY_EXAMPLES.has(name) ? `${name} (${HEAVY_EXAMPLES.get(name)})` : name}
            </option>
          ))}
        </select>
      </label>
      <div class="file-actions">
        <button type="button" title="A scenario, a saved result or a trace" onClick={() => picker.current?.click()}>
          Open files
        </button>
        <input
          type="file"
          multiple
          hidden
          ref={picker}
          onChange={({ currentTarget }) => {
            if (currentTarget.files?.length) studio.open(chosenFiles(currentTarget.files));
            currentTarget.value = '';
          }}
        />
        <button type="button" onClick={() => save('scenario.yaml', 'application/yaml', draft.text)}>
          Save YAML
        </button>
        <button type="button" onClick={studio.share}>
          Share link
        </button>
      </div>
      <ThemeChoice />
    </header>
  );
}
