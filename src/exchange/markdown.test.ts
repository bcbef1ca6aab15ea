import { marked } from 'marked';
import { expect, test } from 'vitest';
import { scanCase } from '../../test/support/session';
import { EMPTY_CATALOG } from '../model/checkpoint';
import { findingMarkdown, reportMarkdown } from './markdown';

test('a report has the verdict and each group of findings', async () => {
  const { catalog, diagnosis } = await scanCase('run-spike-then-nan');
  const html = marked.parse(reportMarkdown(catalog, diagnosis));
  expect(html).toMatch(/^<h3>❌ Error<\/h3>/);
  expect(html).toContain(diagnosis.findings.find(({ tensor }) => tensor).tensor);
  expect(html.match(/<strong>. (Error|Warning|Note)|<strong>.. (Warning|Note)/g)).toHaveLength(
    diagnosis.groups.length,
  );
});

test.each([
  '<img src=x>',
  '![a](https://h.test/a)',
  'https://h.test www.h.test',
  '`a` *b* _c_ ~d~ __init__',
  '# a\n\n- b',
  '1. a',
])('the name %j stays text', (name) => {
  const findings = [{ kind: 'non-finite', severity: 'error', message: name }];
  const html = marked.parse(
    findingMarkdown(EMPTY_CATALOG, { title: name, severity: 'error', findings }),
  );
  expect(html.match(/(?<=<)\w+/g)).toEqual(['p', 'strong', 'ul', 'li', 'p']);
});
