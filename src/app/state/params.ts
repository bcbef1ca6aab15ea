// The state of every view is a flat set of text parameters, which the link's fragment mirrors.
import { useCallback, useEffect, useMemo } from 'react';
import { create } from 'zustand';
import { notify } from './notices';

export interface Param<Value> {
  readonly name: string;
  /** Its value where the link has none, or a damaged one. */
  readonly fallback: Value;
  /** Undefined for text that is no value. */
  parse(text: string): Value | undefined;
  print(value: Value): string;
}

interface ViewState {
  readonly texts: ReadonlyMap<string, string>;
  /** The user or a link has chosen something, so the page no longer moves by itself. */
  readonly steered: boolean;
}

export const useViewState = create<ViewState>(() => ({ texts: new Map(), steered: false }));

/** Null takes a parameter away. */
export function writeTexts(
  changes: Readonly<Record<string, string | null>>,
  { steer = true } = {},
): void {
  const state = useViewState.getState();
  const edits = Object.entries(changes).filter(
    ([name, text]) => (state.texts.get(name) ?? null) !== text,
  );
  if (edits.length === 0) return;
  const texts = new Map(state.texts);
  for (const [name, text] of edits) {
    if (text === null) texts.delete(name);
    else texts.set(name, text);
  }
  useViewState.setState({ texts, steered: state.steered || steer });
}

export function readParam<Value>(param: Param<Value>): Value {
  const text = useViewState.getState().texts.get(param.name);
  return (text === undefined ? undefined : param.parse(text)) ?? param.fallback;
}

export function writeParam<Value>(param: Param<Value>, value: Value): void {
  const isDefault =
    value === param.fallback ||
    (param.fallback !== null && param.print(value) === param.print(param.fallback));
  writeTexts({ [param.name]: isDefault ? null : param.print(value) });
}

export function useParam<Value>(param: Param<Value>): [Value, (value: Value) => void] {
  const text = useViewState((state) => state.texts.get(param.name));
  const value = useMemo(
    () => (text === undefined ? param.fallback : param.parse(text)),
    [param, text],
  );
  useEffect(() => {
    if (value === undefined)
      notify('warning', `The link's "${param.name}" is damaged, so it was left out.`);
  }, [param, value]);
  return [value ?? param.fallback, useCallback((next) => writeParam(param, next), [param])];
}
