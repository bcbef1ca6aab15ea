// Which run a file lies with that is no part of any checkpoint.
import { max } from 'd3';
import { folderOf, lineageOf } from '../../formats/paths';
import type { Run } from '../../model/checkpoint';

const wordsOf = (text: string): Set<string> => new Set(text.toLowerCase().match(/[a-z]+|\d+/g));

/** For a path: how many folders deep it lies together with one of the run's files. */
export function nearnessTo({ checkpoints }: Run): (path: string) => number {
  const folders = new Set(checkpoints.flatMap(({ files }) => lineageOf(folderOf(files[0] ?? ''))));
  return (path) => lineageOf(folderOf(path)).filter((folder) => folders.has(folder)).length;
}

export function allGreatest<Item>(items: readonly Item[], score: (item: Item) => number): Item[] {
  const scores = items.map(score);
  const best = max(scores);
  return items.filter((_, at) => scores[at] === best);
}

/** The nearest run, and of several the one whose name the path shares. Nothing where that settles nothing. */
export function runFinder(runs: readonly Run[]): (path: string) => Run | undefined {
  const places = runs.map((run) => ({
    run,
    nearness: nearnessTo(run),
    words: [...wordsOf(run.name)],
  }));
  return (path) => {
    const own = wordsOf(path);
    const nearest = allGreatest(places, ({ nearness }) => nearness(path));
    const [only, another] = allGreatest(
      nearest,
      ({ words }) => words.filter((word) => own.has(word)).length,
    );
    return another ? undefined : only?.run;
  };
}
