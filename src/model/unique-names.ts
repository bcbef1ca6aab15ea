/** Gives each name as it is the first time, and numbered after that. */
export function uniqueNames(): (name: string) => string {
  const uses = new Map<string, number>();
  return (name) => {
    let unique = name;
    while (uses.has(unique)) {
      const use = (uses.get(name) ?? 1) + 1;
      uses.set(name, use);
      unique = `${name} (${use})`;
    }
    uses.set(unique, 1);
    return unique;
  };
}
