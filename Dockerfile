FROM python:3.11-slim AS build
RUN apt-get update && apt-get install --yes --no-install-recommends g++
# Without this, hnswlib is built for the building machine's processor alone.
ENV HNSWLIB_NO_NATIVE=1
RUN python -m venv /opt/edgecount
COPY . /source
RUN /opt/edgecount/bin/pip install --no-cache-dir --constraint /source/constraints.txt /source

FROM python:3.11-slim
# Any user id may use /data, and read the compiled kernels.
RUN useradd --create-home --uid 10001 edgecount \
    && install --directory --mode 1777 /data \
    && install --directory --owner edgecount /kernels
COPY --from=build /opt/edgecount /opt/edgecount
ENV PATH=/opt/edgecount/bin:$PATH \
    EDGECOUNT_DATA_DIR=/data \
    NUMBA_CACHE_DIR=/kernels \
    XDG_CACHE_HOME=/tmp/cache \
    MPLCONFIGDIR=/tmp/matplotlib
USER edgecount
WORKDIR /data
# On another kind of processor, the first start compiles again.
RUN edgecount compile && rm -rf /tmp/cache /tmp/matplotlib
EXPOSE 8000
CMD ["edgecount", "serve", "--host", "0.0.0.0"]
