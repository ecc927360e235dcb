#!/bin/sh
# Starts $CHROMIUM without the address bar's hidden pages, which cost a second for each window, and without a spare
# renderer. Chromium heeds only one list of disabled features, so these must join Playwright's.
unwanted=WebUIOmniboxPopup,WebUIOmniboxAimPopup,SpareRendererForSitePerProcess
for word; do
  shift
  case $word in --disable-features=*) word=$word,$unwanted ;; esac
  set -- "$@" "$word"
done
exec "$CHROMIUM" "$@"
