# The site behind automatic TLS. It needs only BVKIT_HOST=NAME in a file .env here. See docs/deploying.md.
name: bvkit

x-service: &service
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local
    options: {max-size: 20m, max-file: "10"}
  environment:
    BVKIT_HOST: ${BVKIT_HOST:?Put a line such as BVKIT_HOST=stats.example.edu in deploy/.env}
    BVKIT_UPSTREAM: site:8080

services:
  site:
    <<: *service
    build:
      context: ..
      args:
        PACKAGES: ${BVKIT_PACKAGES:-}
    # Without the image's `bvkit`, so that `run` takes the same commands as `exec`.
    entrypoint: [tini, --]
    # Only an empty volume is given a new course. It is named after the host.
    command:
      - sh
      - -ec
      - |
        if [ -z "$$(ls -A)" ]; then
          bvkit init .
          sed -i "s/^id = .*/id = '$${BVKIT_HOST%%.*}'/" course.toml
        fi
        exec bvkit serve --host 0.0.0.0 --url "https://$$BVKIT_HOST"
    volumes:
      - course:/course
    healthcheck:
      test: [CMD, curl, --silent, --show-error, --fail-with-body, --noproxy, "*", "http://127.0.0.1:8080/api/health"]
      interval: 30s
      timeout: 10s
      start_period: 2m
    stop_grace_period: 30s

  caddy:
    <<: *service
    image: caddy:2
    # For ports 80 and 443, and to read the Caddyfile whoever owns it.
    cap_add: [NET_BIND_SERVICE, DAC_OVERRIDE]
    ports: ["80:80", "443:443"]
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro,z
      - certificates:/data

volumes:
  course:
  certificates:
