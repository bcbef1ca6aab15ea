// Holds a report against a fixture's expected.json, which states only a part of it.
import { expect } from 'vitest';

const TOLERANCE = 1e-5;
const ROUNDED =
  /^(min|max|mean|std|l2|head|loss|maxAbs|relL2|cosine|compressionRatio|probability|gradient|impact|values)$/;
const UNORDERED = /^(changed|added|removed|reshaped|changedTensors)$/;
/** For these kinds, a fixture's list is complete once it has an entry. */
const EXHAUSTIVE = ['non-finite', 'non-finite-origin', 'failed-node'];

function expectNumber(actual, wanted, field, owner, where) {
  const isExact = !ROUNDED.test(field) || (field === 'head' && /^[iu]\d/.test(owner.dtype));
  if (isExact || typeof actual !== 'number')
    return expect(actual === wanted ? wanted : actual, where).toBe(wanted);
  // These are differences of large sums, whose error goes with the terms.
  const floor =
    { mean: TOLERANCE * (owner.std ?? 0), std: 1e-9 * Math.abs(owner.mean ?? 0), cosine: 1e-6 }[
      field
    ] ?? 0;
  expect(Math.abs(actual - wanted), `${where}: ${actual} for ${wanted}`).toBeLessThanOrEqual(
    TOLERANCE * Math.abs(wanted) + floor,
  );
}

function expectNames(actual, wanted, owner, where) {
  if (owner.partial) expect(actual, where).toEqual(expect.arrayContaining(wanted));
  else expect(actual.toSorted(), where).toEqual(wanted.toSorted());
}

function expectPart(actual, wanted, where, field = '', owner = {}) {
  const nameOf = ({ name }) => name;
  if (field === 'unreadable') expect(actual, where).toMatch(/./);
  else if (typeof wanted === 'number') expectNumber(actual, wanted, field, owner, where);
  else if (wanted === null || typeof wanted !== 'object') expect(actual, where).toBe(wanted);
  else if (wanted.oneOf) expect(wanted.oneOf, where).toContain(actual);
  else if (UNORDERED.test(field)) expectNames(actual, wanted, owner, where);
  else if (field === 'tensors' || field === 'series') {
    const partial = owner.partial || field === 'series';
    expectNames(actual.map(nameOf), wanted.map(nameOf), { partial }, where);
    for (const tensor of wanted)
      expectPart(
        actual.find(({ name }) => name === tensor.name),
        tensor,
        `${where}[${tensor.name}]`,
      );
  } else if (Array.isArray(wanted)) {
    expect(actual, where).toHaveLength(wanted.length);
    wanted.forEach((item, index) =>
      expectPart(actual[index], item, `${where}[${index}]`, field, owner),
    );
  } else {
    for (const key of Object.keys(wanted).filter((name) => name !== 'partial'))
      expectPart(actual?.[key], wanted[key], `${where}.${key}`, key, wanted);
  }
}

const matcherOf = (finding) =>
  expect.objectContaining(
    Object.fromEntries(
      Object.entries(finding).map(([key, value]) => [
        key,
        value?.oneOf ? expect.toBeOneOf(value.oneOf) : value,
      ]),
    ),
  );

/** A case's `commands` are left to the tests of the command. */
export function expectReport(
  report,
  { findings = [], absentFindings = [], errors = [], onlyAlarms, ...rest },
) {
  // A false alarm is as bad as a miss, so a warning or an error must be of a kind that the case lists.
  const listed = onlyAlarms ?? findings.map(({ kind }) => kind);
  const alarms = report.findings.filter(({ severity }) => severity !== 'note');
  expect(
    alarms.filter(({ kind }) => !listed.includes(kind)),
    'alarms that are not listed',
  ).toEqual([]);
  expect(report.errors).toHaveLength(errors.length);
  for (const { file, matches } of errors) {
    expect(report.errors.find((error) => error.file.endsWith(file))?.message).toMatch(
      new RegExp(matches, 'i'),
    );
  }
  delete rest.commands;
  expectPart(report, { format: 'ckptscope-report', version: 1, ...rest }, 'report');
  for (const finding of findings) expect(report.findings).toContainEqual(matcherOf(finding));
  const closed = [
    ...absentFindings,
    ...EXHAUSTIVE.filter((kind) => findings.some((finding) => finding.kind === kind)),
  ];
  for (const kind of closed) {
    const ofKind = (list) => list.filter((finding) => finding.kind === kind);
    expect(ofKind(report.findings), kind).toHaveLength(ofKind(findings).length);
  }
}
