import fc from 'fast-check';

const NUMBERS = [
  ...['0', '1', '2', '3', '7', '-1', '0.5', '1e-9', '1e-320', '255', '4097', '65536', '1,024', '1,5', '007', '0x10'],
  ...[
    '2147483648',
    '4294967296',
    '1000000000000',
    '9007199254740993',
    '1e15',
    '1e300',
    '1e999',
    'NaN',
    '9'.repeat(400),
  ],
];
const MARKS = [
  ...' \t\n\r#"\'\\,;:=-*&!?|>[]{}()\0\uFEFF\u2028µ💥',
  ...['->', '//', '/*', '*/', '\\\n', '- ', ': ', '---\n', '<<: ', '&a ', '*a', '[]', '{}', '""', 'null', 'true'],
  ...['__proto__', 'constructor', 'toString', '{"toString":1}', 'G', ' Gb/s', 'MB', 'us'],
];
const TOKEN = /\d[\d.]*|[a-z_]+|\s+|[\s\S]/gi;

const place = fc.noBias(fc.nat(9999));

/** One change to the pieces of a text: its tokens, or its lines. */
const textEdit = fc.oneof(
  { weight: 4, arbitrary: fc.record({ kind: fc.constant('number'), at: place, text: fc.constantFrom(...NUMBERS) }) },
  {
    weight: 2,
    arbitrary: fc.record({ kind: fc.constantFrom('replace', 'insert'), at: place, text: fc.constantFrom(...MARKS) }),
  },
  {
    weight: 4,
    arbitrary: fc.record({
      kind: fc.constantFrom('drop', 'copy', 'swap', 'repeat', 'cut'),
      at: place,
      other: place,
      byLine: fc.boolean(),
    }),
  },
);

function withTextEdit(whole, { kind, at, text, other, byLine }) {
  const pieces = (byLine ? whole.split(/(?<=\n)/) : whole.match(TOKEN)) ?? [''];
  const [here, there] = [at % pieces.length, other % pieces.length];
  const numbers = [...pieces.keys()].filter((index) => /^\d/.test(pieces[index]));
  if (kind === 'number') pieces[numbers[at % numbers.length] ?? here] = text;
  else if (kind === 'replace') pieces[here] = text;
  else if (kind === 'insert') pieces[here] += text;
  else if (kind === 'drop') pieces[here] = '';
  else if (kind === 'copy') pieces[here] = pieces[there];
  else if (kind === 'swap') [pieces[here], pieces[there]] = [pieces[there], pieces[here]];
  else if (kind === 'repeat') pieces[here] = pieces[here].slice(0, 200).repeat(other % 2 === 0 ? 2 : other % 300);
  else pieces.length = here;
  return pieces.join('');
}

const byte = fc.oneof(fc.nat(255), fc.constantFrom(0, 1, 0x7f, 0x80, 0xff));
const byteEdit = fc.record({
  at: place,
  dropped: fc.constantFrom(0, 1, 'as many', 'as many', 'as many', 1e9),
  added: fc.array(byte, { maxLength: 9 }),
});

function withByteEdit(bytes, { at, dropped, added }) {
  const start = at % (bytes.length + 1);
  const end = start + (dropped === 'as many' ? added.length : dropped);
  return Buffer.concat([bytes.subarray(0, start), Buffer.from(added), bytes.subarray(end)]);
}

const few = (edit) => fc.array(edit, { minLength: 1, maxLength: 4 });

/** Bytes: mostly one of the samples with a few changes, and sometimes anything at all. */
export function mutationsOf(...samples) {
  const sample = fc.constantFrom(...samples);
  const byBytes = fc
    .tuple(sample, few(byteEdit))
    .map(([clean, edits]) => edits.reduce(withByteEdit, Buffer.from(clean)));
  const byText = fc
    .tuple(sample, few(textEdit))
    .map(([clean, edits]) => Buffer.from(edits.reduce(withTextEdit, clean)));
  return fc.oneof(
    { weight: 8, arbitrary: typeof samples[0] === 'string' ? byText : byBytes },
    { weight: 1, arbitrary: byBytes },
    { weight: 1, arbitrary: fc.uint8Array({ size: 'medium' }).map((bytes) => Buffer.from(bytes)) },
  );
}
