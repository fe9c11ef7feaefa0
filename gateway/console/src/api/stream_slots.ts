// A browser has six connections to one server for all of its windows. Lasting streams get three of
// them, so that a click always finds one free. A page that gets no slot polls.

const SLOTS = 3;

/** Runs `work` in a slot. Gives false if none is free, or if the browser cannot count them. */
export async function inStreamSlot(work: () => Promise<void>): Promise<boolean> {
  // There are no locks off HTTPS and loopback, and they are refused where storage is blocked.
  if (!navigator.locks) return false;
  for (let slot = 0; slot < SLOTS; slot++) {
    let granted = false;
    try {
      await navigator.locks.request(`slipway.stream.${slot}`, { ifAvailable: true }, (lock) => {
        granted = lock !== null;
        return granted ? work() : undefined;
      });
    } catch (error) {
      if (granted) throw error;
    }
    if (granted) return true;
  }
  return false;
}
