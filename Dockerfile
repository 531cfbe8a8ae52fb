# bvkit's image, for a laptop or a server. See docs/deploying.md.
ARG BASE=debian:13-slim
FROM ${BASE}

# libseccomp confines students' code, tini clears away ended processes, curl asks for the site's health,
# and nano edits course.toml.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends \
        ca-certificates curl fonts-dejavu-core libseccomp2 nano python3 python3-venv tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 1000 --user-group --no-create-home --home-dir /tmp bvkit \
    && install --directory --owner bvkit --group bvkit --mode 700 /course

# Other libraries that your assignments import, such as "statsmodels seaborn".
ARG PACKAGES=""
COPY . /usr/src/bvkit
RUN python3 -m venv /opt/bvkit \
    && /opt/bvkit/bin/pip install --no-cache-dir --constraint /usr/src/bvkit/constraints.txt \
        '/usr/src/bvkit[postgres]' ${PACKAGES} \
    && rm -rf /usr/src/bvkit

# Any user can write in this home, so the image can run as whoever owns a mounted course.
ENV PATH=/opt/bvkit/bin:$PATH HOME=/tmp LANG=C.UTF-8
USER 1000:1000
WORKDIR /course
ENTRYPOINT ["tini", "--", "bvkit"]
CMD ["--help"]
