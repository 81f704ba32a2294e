function query(parameters) {
  const given = Object.entries(parameters).filter(([, value]) => value != null && value !== "");
  return given.length ? `?${new URLSearchParams(given)}` : "";
}

/** The address of one of the console's pages. */
export const link = (page, parameters = {}) => `#/${page}${query(parameters)}`;

export async function get(name, parameters, signal) {
  const response = await fetch(`/api/${name}${query(parameters)}`, { signal });
  const body = await response.json();
  if (!response.ok) throw new Error(body.error);
  return body;
}

/** Run *task* now, and again *seconds* after each run ends, until *signal* aborts. */
export async function repeat(seconds, signal, task, onError) {
  while (!signal?.aborted) {
    try {
      await task();
    } catch (error) {
      if (!signal?.aborted) onError(error);
    }
    await new Promise((wake) => setTimeout(wake, seconds * 1000));
  }
}
