// The secret path under which this visitor's pages are. See homes.py.

export const home = new URL("..", import.meta.url).pathname.slice(0, -1);

/** For door.js. Unlike a cookie, this storage is the port's own. */
export function rememberHome() {
  localStorage.setItem("home", home);
}

/** Another tab has signed in with another token. */
export function hasMoved() {
  return localStorage.getItem("home") !== home;
}
