// The script of a report's file.
import { render } from 'preact';
import '../theme.css';
import './page.css';
import { ReportView } from './report-view.js';

const root = document.documentElement;

function switchTheme(): void {
  const isDark = root.dataset.theme
    ? root.dataset.theme === 'dark'
    : matchMedia('(prefers-color-scheme: dark)').matches;
  root.dataset.theme = isDark ? 'light' : 'dark';
}

const [page, data] = ['page', 'report'].map((id) => document.getElementById(id) as HTMLElement);
page.replaceChildren();
render(
  <>
    <button type="button" class="theme" onClick={switchTheme}>
      Light or dark
    </button>
    <ReportView report={JSON.parse(data.textContent)} />
  </>,
  page,
);
