// Runs before the page's own scripts, and restores what Playwright saved of its origin.
(origins) => {
  const saved = origins.find(({ origin }) => origin === location.origin);
  if (!saved) return;
  for (const { name, value } of saved.localStorage) {
    if (localStorage.getItem(name) === null) localStorage.setItem(name, value);
  }

  const bytes = (base64) => Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0)).buffer;
  const arrays = {
    i8: Int8Array, ui8: Uint8Array, ui8c: Uint8ClampedArray, i16: Int16Array, ui16: Uint16Array, i32: Int32Array,
    ui32: Uint32Array, f32: Float32Array, f64: Float64Array, bi64: BigInt64Array, bui64: BigUint64Array,
  };
  const scalars = {
    v: (name) => (name === "null" ? null : name === "undefined" ? undefined : Number(name)),
    d: (date) => new Date(date),
    bi: BigInt,
    r: ({ p, f }) => new RegExp(p, f),
    e: ({ m }) => new Error(m),
    ta: ({ b, k }) => new arrays[k](bytes(b)),
    ab: ({ b }) => bytes(b),
  };

  // Playwright encodes what JSON cannot hold. A container is `[kind, ...items]`, or `{kind: items}`
  // in earlier versions, and `ref` is the number of a container that came before.
  function decode(value, containers = []) {
    if (value === null || typeof value !== "object") return value;
    if (value.ref) return containers[value.ref - 1];
    const scalar = Object.keys(scalars).find((kind) => kind in value);
    if (scalar) return scalars[scalar](value[scalar]);
    const [kind, ...items] = Array.isArray(value) ? value
      : value.a ? ["a", ...value.a]
      : ["o", ...(value.o ?? []).flatMap(({ k, v }) => [k, v])];
    const made = { a: [], o: {}, m: new Map(), s: new Set() }[kind];
    containers.push(made);
    items.map((item) => decode(item, containers)).forEach((item, index, all) => {
      if (kind === "a") made.push(item);
      else if (kind === "s") made.add(item);
      else if (index % 2 && kind === "m") made.set(all[index - 1], item);
      else if (index % 2) made[all[index - 1]] = item;
    });
    return made;
  }

  // The page's own requests to open a database wait until this one has filled it.
  for (const { name, version, stores } of saved.indexedDB) {
    const opening = indexedDB.open(name, version);
    opening.onsuccess = () => opening.result.close();
    opening.onupgradeneeded = ({ oldVersion }) => {
      if (oldVersion > 0) return opening.transaction.abort();
      for (const { name, keyPath, keyPathArray, autoIncrement, indexes = [], records = [] } of stores) {
        const store = opening.result.createObjectStore(name, { keyPath: keyPathArray ?? keyPath, autoIncrement });
        for (const index of indexes) store.createIndex(index.name, index.keyPathArray ?? index.keyPath, index);
        for (const { key, keyEncoded, value, valueEncoded } of records) {
          store.put(valueEncoded ? decode(valueEncoded) : value, key ?? decode(keyEncoded));
        }
      }
    };
  }
}
