import './no-eval.js';
import './styles/studio.css';
import { render } from 'preact';
import { App } from './views/app.js';

render(<App />, document.getElementById('studio') ?? document.body);
