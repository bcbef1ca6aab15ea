import type { Param } from './params';

function parseNumber(text: string): number | undefined {
  const value = Number(text);
  return text.trim() !== '' && Number.isFinite(value) ? value : undefined;
}

export function textParam<Fallback extends string | null>(
  name: string,
  fallback: Fallback,
): Param<string | Fallback> {
  return { name, fallback, parse: (text) => text, print: String };
}

export function choiceParam<const Choice extends string>(
  name: string,
  choices: readonly [Choice, ...Choice[]],
): Param<Choice> {
  return {
    name,
    fallback: choices[0],
    parse: (text) => choices.find((choice) => choice === text),
    print: String,
  };
}

export function flagParam(name: string): Param<boolean> {
  return {
    name,
    fallback: false,
    parse: (text) => (text === '1' ? true : undefined),
    print: (on) => (on ? '1' : '0'),
  };
}

export function numberParam<Fallback extends number | null>(
  name: string,
  fallback: Fallback,
  isValid: (value: number) => boolean = () => true,
): Param<number | Fallback> {
  function parse(text: string): number | undefined {
    const value = parseNumber(text);
    return value !== undefined && isValid(value) ? value : undefined;
  }
  return { name, fallback, parse, print: String };
}

/** Finite numbers joined by `_`, which needs no escaping in a link. */
export function numbersParam(
  name: string,
  isValid: (values: readonly number[]) => boolean = () => true,
): Param<readonly number[] | null> {
  function parse(text: string): number[] | undefined {
    const values = text === '' ? [] : text.split('_').map(parseNumber);
    return values.every((value) => value !== undefined) && isValid(values) ? values : undefined;
  }
  return { name, fallback: null, parse, print: (values) => values?.join('_') ?? '' };
}

/** Any texts, as JSON. */
export function textsParam(name: string): Param<readonly string[]> {
  function parse(text: string): string[] | undefined {
    try {
      const value: unknown = JSON.parse(text);
      return Array.isArray(value) && value.every((item) => typeof item === 'string')
        ? value
        : undefined;
    } catch {
      return undefined;
    }
  }
  return { name, fallback: [], parse, print: (values) => JSON.stringify(values) };
}
