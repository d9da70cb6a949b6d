// Loaded as a blocking classic script, so that the stored theme applies before the first paint.
document.documentElement.dataset.theme = localStorage.getItem("tagaura.theme") ?? "";
