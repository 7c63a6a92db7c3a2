// A bookmark or a colleague's link is outside this visitor's own path, and so came with no cookie.
const home = localStorage.getItem("home");
if (home && !location.pathname.startsWith(`${home}/`)) {
  const page = location.pathname.replace(/^\/~\w+/, "") || "/";
  location.replace(home + page + location.search + location.hash);
}
