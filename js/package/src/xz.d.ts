/** The bundler turns such a file into its base64. */
declare module "*.xz" {
  const base64: string;
  export default base64;
}
