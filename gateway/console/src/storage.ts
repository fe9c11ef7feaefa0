// JSON values in the browser's storage, which may be blocked or full.

export interface Store {
  get<T>(key: string): T | undefined;
  /** False if the browser does not keep it. It then lasts until the page is loaded again. */
  set(key: string, value: unknown): boolean;
  remove(key: string): void;
  keys(): string[];
}

function storeIn(storage: () => Storage): Store {
  const refused = new Map<string, unknown>();
  function attempt<T>(use: (storage: Storage) => T): T | undefined {
    try {
      return use(storage());
    } catch {
      return undefined;
    }
  }
  return {
    get: (key) =>
      refused.get(key) ?? attempt((each) => JSON.parse(each.getItem(key) ?? "null") ?? undefined),
    set(key, value) {
      const kept = attempt((each) => {
        each.setItem(key, JSON.stringify(value));
        return true;
      });
      if (kept) refused.delete(key);
      else refused.set(key, value);
      return kept ?? false;
    },
    remove(key) {
      refused.delete(key);
      attempt((each) => each.removeItem(key));
    },
    keys: () => [...new Set([...refused.keys(), ...(attempt(Object.keys) ?? [])])],
  };
}

export const lastingStore = storeIn(() => localStorage);
export const tabStore = storeIn(() => sessionStorage);
