# Untested: this file has never been run. From the checkout's root:
#   docker compose -f deploy/compose.yaml up -d
services:
  tagaura:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    restart: unless-stopped
    init: true
    stop_grace_period: 40s
    ports:
      # Reachable from this machine, and from containers on the same network as tagaura:8420.
      - "127.0.0.1:8420:8420"
    environment:
      # Your e-mail address or URL. Crawling needs it.
      TAGAURA_CONTACT: ${TAGAURA_CONTACT:-}
    ulimits:
      nofile: 65536
    volumes:
      - data:/data

volumes:
  data:
