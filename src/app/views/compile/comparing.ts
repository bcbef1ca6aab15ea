import { group } from 'd3';
import type { Decision } from '../../../model/records';

export interface DecisionRow {
  /** Its place in the file. */
  readonly index: number;
  readonly decision: Decision;
  /** Its counterpart in the other result. */
  readonly before?: Decision;
}

export const isTaken = ({ probability }: Decision): boolean => probability > 0.5;

export const hasFlipped = ({ decision, before }: DecisionRow): boolean =>
  before !== undefined && isTaken(before) !== isTaken(decision);

/** Files hold decisions in any order, and names may repeat: like types pair first, then like names. */
export function pairDecisions(
  decisions: readonly Decision[],
  others: readonly Decision[],
): { rows: DecisionRow[]; gone: Decision[] } {
  const partners = new Map<Decision, Decision>();
  const unpaired = new Set(others);
  for (const keyOf of [
    ({ name, type }: Decision) => `${name}\n${type}`,
    ({ name }: Decision) => name,
  ]) {
    const waiting = group([...unpaired].reverse(), keyOf);
    for (const decision of decisions) {
      const partner = partners.has(decision) ? undefined : waiting.get(keyOf(decision))?.pop();
      if (!partner) continue;
      partners.set(decision, partner);
      unpaired.delete(partner);
    }
  }
  return {
    rows: decisions.map((decision, index) => ({ index, decision, before: partners.get(decision) })),
    gone: [...unpaired],
  };
}

/** Names a decision in links, wherever it stands in a result: `NAME#1` is the first of that name. */
export const decisionKeys = (decisions: readonly Decision[]): string[] => {
  const counts = new Map<string, number>();
  return decisions.map(
    ({ name }) => `${name}#${counts.set(name, (counts.get(name) ?? 0) + 1).get(name)}`,
  );
};
